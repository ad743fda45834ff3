#include <cub/device/device_radix_sort.cuh>

#include "../../runtimes/cuda/interface.cuh"

// CUB chooses its tiles by the count's type. On Hopper, keys alone sort 15% faster with a 64-bit
// count, and pairs 14% faster with a 32-bit one, so each backend takes the faster.

// Without scratch memory, CUB only says how much it needs.
ENTRY scratch_bytes(size_t* bytes, int64_t n) {
  unsigned* none = nullptr;
  return cub::DeviceRadixSort::SortKeys(nullptr, *bytes, none, none, n);
}

ENTRY run(void* scratch, size_t bytes, unsigned* keys, unsigned* sorted_keys, int64_t n) {
  return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted_keys, n);
}
