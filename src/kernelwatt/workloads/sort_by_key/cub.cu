#include <cub/device/device_radix_sort.cuh>

#include "../../runtimes/cuda/interface.cuh"

// Given a null scratch pointer, CUB does no work and only reports how many bytes it needs.
ENTRY scratch_bytes(size_t* bytes, int64_t n) {
  unsigned* none = nullptr;
  return cub::DeviceRadixSort::SortPairs(nullptr, *bytes, none, none, none, none, unsigned(n));
}

ENTRY run(void* scratch, size_t bytes, unsigned* keys, unsigned* sorted_keys, unsigned* values,
          unsigned* sorted_values, int64_t n) {
  return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values,
                                         unsigned(n));
}
