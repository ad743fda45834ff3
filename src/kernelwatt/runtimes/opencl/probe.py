"""List the OpenCL devices that this process can use. Run as a script, it prints them as JSON."""

import ctypes
import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyopencl as cl

_DEVICE_UUID_KHR = 0x106A
_GENERIC_PLATFORMS = ("Portable Computing Language", "rusticl", "Clover")


def list_devices() -> Iterator[tuple[dict[str, Any], Any]]:
    """Yield each device's description and handle, with vendors' platforms before generic ones."""
    platforms = []
    with suppress(cl.Error):  # the loader raises an error if there is no platform
        platforms = cl.get_platforms()
    for platform in sorted(platforms, key=lambda p: p.name.startswith(_GENERIC_PLATFORMS)):
        with suppress(cl.Error):  # a driver without its hardware must not hide the others
            for device in platform.get_devices(cl.device_type.GPU | cl.device_type.CPU):
                if device.available and device.compiler_available:
                    yield _describe(device), device


def _describe(device: Any) -> dict[str, Any]:
    name = device.name
    if "cl_amd_device_attribute_query" in device.extensions:  # AMD's `name` is only the chip's
        name = device.board_name_amd or name
    return {
        "kind": "cpu" if device.type & cl.device_type.CPU else "gpu",
        "name": " ".join(name.split()),
        "uuid": _uuid(device),
        "memory_bytes": device.global_mem_size,
        "driver": f"{device.platform.name} {device.driver_version}",
    }


def _uuid(device: Any) -> str:
    """Return the device's UUID as CUDA and NVML write it, or "" if it has none.

    PyOpenCL has no query for it, so this calls the OpenCL loader that PyOpenCL is linked to.
    """
    if "cl_khr_device_uuid" not in device.extensions:
        return ""
    identity = ctypes.create_string_buffer(16)
    handle, size = ctypes.c_void_p(device.int_ptr), ctypes.c_size_t(len(identity))
    get_device_info = ctypes.CDLL(cl._cl.__file__).clGetDeviceInfo
    failed = get_device_info(handle, _DEVICE_UUID_KHR, size, identity, None) or not any(
        identity.raw
    )
    return "" if failed else f"GPU-{uuid.UUID(bytes=identity.raw)}"


if __name__ == "__main__":
    print(json.dumps([description for description, _ in list_devices()]))
