"""The write-bandwidth problem. A device's ceiling is the rate of its fastest backend."""

from dataclasses import dataclass

from kernelwatt.api.problem import Array, Problem, Verdict

BYTE = 0x5A
WORD = BYTE * 0x01010101


@dataclass(frozen=True)
class Write(Problem):
    """Set n 32-bit words of the device's memory. n must be a multiple of four."""

    unit = "byte"
    precisions = ("u32",)

    @property
    def output_bytes(self) -> int:
        return 4 * self.n

    @property
    def work(self) -> int:
        return self.output_bytes

    def check(self, result: Array) -> Verdict:
        right = int(result.min()) == int(result.max()) == WORD
        return Verdict({}, [] if right else ["some words are unwritten"])
