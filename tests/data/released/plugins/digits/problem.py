import numpy as np

from kernelwatt import Problem, Verdict, exactly


class Digits(Problem):
    """The last digit of each number below n."""

    unit = "number"
    precisions = ("u32",)
    _equals = exactly(lambda problem: np.arange(problem.n) % 10)

    def check(self, digits):
        return Verdict(answer={"sum": int(digits.sum())}, faults=self._equals(digits).faults)
