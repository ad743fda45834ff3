// One generation of the check's reference, on a GPU. It shares no code with any backend, and NVRTC
// compiles it. `fates` is indexed by 10 * the cell's state + the live cells in its 3x3 block.
extern "C" __global__ void generation(const unsigned char* before, unsigned char* after,
                                      const unsigned char* fates, int width, int height) {
  const int column = blockIdx.y * blockDim.x + threadIdx.x, row = blockIdx.x;
  if (column >= width) return;
  const int rows[] = {(row ? row : height) - 1, row, row + 1 == height ? 0 : row + 1};
  const int columns[] = {(column ? column : width) - 1, column,
                         column + 1 == width ? 0 : column + 1};
  int block = 0;
  for (const long long r : rows)
    for (const int c : columns) block += before[r * width + c];
  const long long here = (long long)row * width + column;
  after[here] = fates[10 * before[here] + block];
}
