#include <type_traits>

#include "kernelwatt.cuh"

// Each thread computes ROWS × COLUMNS elements of C, from DEPTH columns of A and rows of B at a time.
constexpr int HEIGHT = BLOCK_Y * ROWS, WIDTH = BLOCK_X * COLUMNS, THREADS = BLOCK_X * BLOCK_Y;
using Sum = std::conditional_t<std::is_same_v<Real, double>, double, float>;

__global__ void __launch_bounds__(THREADS) product(const Real* a, const Real* b, Real* c, int n) {
  __shared__ Sum a_tile[HEIGHT][DEPTH], b_tile[DEPTH][WIDTH];
  const int top = blockIdx.y * HEIGHT, left = blockIdx.x * WIDTH;
  const int x = threadIdx.x, y = threadIdx.y;
  const auto element = [n](const Real* matrix, int row, int column) {
    return row < n && column < n ? Sum(matrix[int64_t(row) * n + column]) : Sum(0);
  };
  Sum sums[ROWS][COLUMNS] = {};
  for (int start = 0; start < n; start += DEPTH) {
    for (int i = y * BLOCK_X + x; i < HEIGHT * DEPTH; i += THREADS)
      a_tile[i / DEPTH][i % DEPTH] = element(a, top + i / DEPTH, start + i % DEPTH);
    for (int i = y * BLOCK_X + x; i < DEPTH * WIDTH; i += THREADS)
      b_tile[i / WIDTH][i % WIDTH] = element(b, start + i / WIDTH, left + i % WIDTH);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; ++k)
      for (int i = 0; i < ROWS; ++i)
        for (int j = 0; j < COLUMNS; ++j)
          sums[i][j] += a_tile[y + i * BLOCK_Y][k] * b_tile[k][x + j * BLOCK_X];
    __syncthreads();
  }
  for (int i = 0; i < ROWS; ++i)
    for (int j = 0; j < COLUMNS; ++j) {
      const int row = top + y + i * BLOCK_Y, column = left + x + j * BLOCK_X;
      if (row < n && column < n) c[int64_t(row) * n + column] = Real(sums[i][j]);
    }
}

ENTRY multiply(const Real* a, const Real* b, Real* c, int64_t n) {
  const dim3 blocks((n + WIDTH - 1) / WIDTH, (n + HEIGHT - 1) / HEIGHT);
  product<<<blocks, dim3(BLOCK_X, BLOCK_Y)>>>(a, b, c, n);
  return cudaGetLastError();
}
