#include <cub/device/device_scan.cuh>

#include "../../runtimes/cuda/interface.cuh"

// Given a null scratch pointer, CUB does no work and only reports how many bytes it needs.
ENTRY scratch_bytes(size_t* bytes, int64_t n) {
  unsigned* none = nullptr;
  return cub::DeviceScan::ExclusiveSum(nullptr, *bytes, none, none, unsigned(n));
}

ENTRY run(void* scratch, size_t bytes, unsigned* keys, unsigned* sums, int64_t n) {
  return cub::DeviceScan::ExclusiveSum(scratch, bytes, keys, sums, unsigned(n));
}
