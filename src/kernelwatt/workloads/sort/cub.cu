#include <cub/device/device_radix_sort.cuh>

#include "../../runtimes/cuda/interface.cuh"

// CUB's tile sizes depend on the type of the item count. On Hopper, keys alone sort 15% faster with
// a 64-bit count, and pairs 14% faster with a 32-bit one, so each backend uses its faster type.

// Given a null scratch pointer, CUB does no work and only reports how many bytes it needs.
ENTRY scratch_bytes(size_t* bytes, int64_t n) {
  unsigned* none = nullptr;
  return cub::DeviceRadixSort::SortKeys(nullptr, *bytes, none, none, n);
}

ENTRY run(void* scratch, size_t bytes, unsigned* keys, unsigned* sorted_keys, int64_t n) {
  return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted_keys, n);
}
