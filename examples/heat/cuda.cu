// One thread for each cell, and one launch for each step. The timer leaves out the copies.
#include <utility>

#include "grid.h"

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

__global__ void step(const double *__restrict__ u, double *__restrict__ next, long n) {
    long i = 1 + blockIdx.y * blockDim.y + threadIdx.y;
    long j = 1 + blockIdx.x * blockDim.x + threadIdx.x;  // neighbouring threads, neighbouring cells
    long width = n + 2, k = i * width + j;
    if (i <= n && j <= n)
        next[k] = u[k] + RATE * (u[k - 1] + u[k + 1] + u[k - width] + u[k + width] - 4 * u[k]);
}

int main(int argc, char **argv) {
    long n, steps;
    read_arguments(argc, argv, &n, &steps);
    double *on_host = new_grid(n), *u, *next;
    size_t bytes = (n + 2) * (n + 2) * sizeof(double);
    check(cudaMalloc(&u, bytes));
    check(cudaMalloc(&next, bytes));
    check(cudaMemcpy(u, on_host, bytes, cudaMemcpyHostToDevice));
    check(cudaMemset(next, 0, bytes));

    // CUDA loads a kernel when it is first used. Asking about it does that before the timer starts.
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, step));
    dim3 block(32, 8), grid((n + block.x - 1) / block.x, (n + block.y - 1) / block.y);

    check(cudaDeviceSynchronize());
    double start_ms = now_ms();
    for (long s = 0; s < steps; s++) {
        step<<<grid, block>>>(u, next, n);
        std::swap(u, next);
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());  // a launch returns at once, so wait before reading the clock
    double solve_ms = now_ms() - start_ms;

    check(cudaMemcpy(on_host, u, bytes, cudaMemcpyDeviceToHost));
    print_results(on_host, n, solve_ms);
    check(cudaFree(u));
    check(cudaFree(next));
    free(on_host);
}
