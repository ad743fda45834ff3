# What `--sdm conda` runs a GPU's cells in, with CUDA 12.
channels:
  - conda-forge
dependencies:
  - python 3.13.*
  - numpy 2.4.*
  - numba 0.68.*
  - mpi4py >=4.1
  - mpich >=4.3
  - pyopencl >=2025.1
  - mako >=1.3
  - ocl-icd-system  # shows it the system's OpenCL drivers
  - annotated-types >=0.6
  - charset-normalizer >=3.3.2
  - pillow >=10
  - psutil >=6
  - pydantic >=2.10
  - pyyaml >=6
  - scipy >=1.14
  - typing-extensions >=4.12
  - cuda-version 12.9.*
  - cuda-nvcc
  - libcurand-dev
  - gxx 14.*
  - cuda-nvrtc
  - nvidia-ml-py >=12.535
  - pip
  - pip:
      - cupy-cuda12x==14.2.*
      - numba-cuda==0.30.*
