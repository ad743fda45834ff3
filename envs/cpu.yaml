# What `--sdm conda` runs the CPU's cells, the tables and the report in.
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
  - ml_dtypes >=0.5
  - optuna >=4
  - pillow >=10
  - psutil >=6
  - pydantic >=2.10
  - pyyaml >=6
  - scipy >=1.14
  - threadpoolctl >=3.5
  - typing-extensions >=4.12
  - jinja2 >=3.1
  - matplotlib-base >=3.9
  - nvidia-ml-py >=12.535
