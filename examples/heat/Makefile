CFLAGS ?= -O3
FFLAGS ?= -O3
NVCC ?= nvcc
NVCCFLAGS ?= -O3 -arch=native
ifeq ($(origin FC),default)
FC = gfortran
endif

serial: serial.c grid.h
	$(CC) $(CFLAGS) $< -o $@

omp: omp.c grid.h
	$(CC) $(CFLAGS) -fopenmp $< -o $@

fortran: fortran.f90
	$(FC) $(FFLAGS) $< -o $@

cuda: cuda.cu grid.h
	$(NVCC) $(NVCCFLAGS) $< -o $@
