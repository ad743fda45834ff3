"""A backend whose library times its own kernel gets that time, and the whole call as its total."""

import time

import numpy as np
import pytest
from support import needs

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.self_timed import SelfTimed
from kernelwatt.measure.timing import measure
from kernelwatt.runtimes.host.runtime import HostRuntime

CALL_S = 0.004


class Constant(Problem):
    unit = "item"

    def check(self, result):
        return Verdict({}, [] if result == 42 else ["it is not 42"])


class Library(SelfTimed, Backend):
    outputs = ("answer",)
    timer_step_s = 1e-6

    def run(self):
        time.sleep(CALL_S)
        self.answer, self.kernel_s = 42, self.problem.n * self.timer_step_s


def measured(n, protocol="adaptive"):
    return measure(Library, Constant(n, "f32"), HostRuntime(), {"name": protocol, "budget_s": 0}, 0)


def test_the_kernel_time_is_the_librarys_and_the_total_is_the_call():
    timing = measured(70)["timing"]
    assert (timing["kernel_s"], timing["clock"]) == (pytest.approx(70e-6), "program")
    assert timing["total_s"] >= CALL_S


@pytest.mark.parametrize(
    ("n", "protocol", "reason"), [(49, "adaptive", "take a larger n"), (70, "batch", "batch")]
)
def test_a_time_that_its_timer_cannot_give_is_skipped(n, protocol, reason):
    outcome = measured(n, protocol)
    assert (outcome["status"], "timing" in outcome) == ("skipped", False)
    assert reason in outcome["reason"]


@pytest.mark.cuda
def test_a_gpu_backends_output_on_the_host_is_poisoned_in_place():
    needs.modules("cupy")
    from kernelwatt.runtimes.cuda.runtime import CudaRuntime

    downloaded = np.zeros((2, 3, 1), np.float32, order="F")
    CudaRuntime.poison(None, downloaded[..., 0])
    assert np.isnan(downloaded).all()
