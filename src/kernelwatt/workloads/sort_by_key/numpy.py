"""NumPy has no key-value sort, so this backend uses argsort and gathers both arrays."""

from kernelwatt.workloads.keys.backends import SortBackend


class Numpy(SortBackend):
    note = (
        "A stable argsort and two gathers, on one thread. It allocates its 64-bit indices inside"
        " the timed run."
    )
    outputs = ("sorted_keys", "sorted_values")
    memory_factor = 5

    def allocate(self) -> None:
        super().allocate()
        self.sorted_keys, self.sorted_values = self.empty(), self.empty()

    def run(self) -> None:
        order = self.keys.argsort(kind="stable")
        # With the default mode, "raise", NumPy would write to a buffer first and then copy it.
        self.keys.take(order, out=self.sorted_keys, mode="clip")
        self.values.take(order, out=self.sorted_values, mode="clip")
