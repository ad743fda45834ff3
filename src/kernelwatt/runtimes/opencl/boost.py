"""Find the compiler and the headers needed to build a .cpp file that uses Boost.Compute."""

import re
import shutil
from functools import cache
from pathlib import Path

from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.tools import output_of

FLAGS = ["-O2", "-std=c++17", "-shared", "-fPIC", "-lOpenCL"]
INSTALL = "sudo apt install g++ libboost-dev ocl-icd-opencl-dev"


@cache
def find() -> tuple[str, dict[str, str]]:
    """Return the path of g++, and the versions of g++ and Boost.

    Raises:
        NoCompiler: g++, Boost's headers, or OpenCL's headers or loader are missing.
    """
    if not (path := shutil.which("g++")):
        raise NoCompiler("Boost.Compute needs g++, which is not installed")

    def macros(header: str) -> str:
        return output_of(path, "-E", "-dM", "-include", header, "-x", "c++", "/dev/null")

    boost = re.search(r'BOOST_LIB_VERSION "(\w+)"', macros("boost/version.hpp"))
    if not boost or "BOOST_COMPUTE_VERSION" not in macros("boost/compute/version.hpp"):
        raise NoCompiler("Boost's headers are not installed")
    has_loader = Path(output_of(path, "-print-file-name=libOpenCL.so")).is_absolute()
    if not has_loader or "CL_SUCCESS" not in macros("CL/cl.h"):
        raise NoCompiler("OpenCL's headers and loader are not installed")
    return path, {"g++": output_of(path, "-dumpfullversion"), "boost": boost[1].replace("_", ".")}
