// One thread and one byte per cell, in blocks of any shape, with one launch per generation. `fates`
// is the rule as a bit table: bit (9 × state + live neighbours) is a cell's next state.
#include "../../runtimes/cuda/interface.cuh"

__global__ void generation(const uint8_t* __restrict__ before, uint8_t* __restrict__ after,
                           int width, int height, unsigned fates) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = (blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const int left = x > 0 ? x - 1 : width - 1, right = x + 1 < width ? x + 1 : 0;
  const uint8_t* up = before + int64_t(y > 0 ? y - 1 : height - 1) * width;
  const uint8_t* row = before + int64_t(y) * width;
  const uint8_t* down = before + int64_t(y + 1 < height ? y + 1 : 0) * width;
  const int neighbours =
      up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right];
  after[int64_t(y) * width + x] = fates >> (9 * row[x] + neighbours) & 1;
}

ENTRY run(int64_t across, int64_t down, int64_t layers, int64_t block_width, int64_t block_height,
          const uint8_t* start, uint8_t* cells, uint8_t* spare, int64_t width, int64_t height,
          int64_t generations, int64_t fates) {
  const dim3 blocks(across, down, layers), threads(block_width, block_height);
  const uint8_t* before = start;
  for (int64_t left = generations; left > 0; --left) {
    uint8_t* after = left % 2 ? cells : spare;
    generation<<<blocks, threads>>>(before, after, width, height, fates);
    before = after;
  }
  return cudaGetLastError();
}
