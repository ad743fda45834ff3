"""Set up the program of a study's cell, and get the answer that its runs must give."""

import json
import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from kernelwatt.measure.job import Job
from kernelwatt.measure.program_spec import Check, Command
from kernelwatt.measure.programs import answers, numbers, ranks, runs
from kernelwatt.measure.programs.folder import BuildChanged, WorkingCopy
from kernelwatt.measure.programs.program import Program, RunFailed
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import Status
from kernelwatt.runtimes import registry


class ProgramCell:
    """A job's program, ready to run in a copy of its folder that `stack` deletes."""

    def __init__(self, job: Job, deadline_s: float | None, stack: ExitStack) -> None:
        self._job, self._deadline_s = job, deadline_s
        spec = job["program"]
        command = spec["command"]
        self.program, self.executable = self._program(command, stack)
        self.program.under = spec.get("under", [])
        if job["timed"] and not self.program.under:
            self.program.timer = spec["timer"]
        self.gpus = list(dict.fromkeys(filter(None, job["rank_gpus"] or [job["target"]["uuid"]])))
        self.ranks = None
        if launcher := command["launcher"]:
            self.ranks = ranks.Ranks(job["record"]["ranks"], launcher, self.executable)
            self.program.validate = self.ranks.validate
            if self.gpus[1:]:
                variable = registry.platforms()[job["target"]["platform"]].visible_devices_variable
                self.program.launcher = [*launcher, *ranks.on_own_gpus(variable, self.gpus)]

    def prepare_check(self) -> None:
        """Make every run check its answer. This runs the reference, unless another cell has."""
        if not (check := self._job["program"]["check"]):
            return
        right, source = check["expect"], "the study expects"
        if reference := check["reference"]:
            right = self._reference_answer(check, reference)
            source = f"the reference, {reference['backend']}, gives"
        self.program.patterns = check["patterns"]
        self.program.faults = lambda answer: list(
            answers.faults(answer, right, check["rtol"], check["atol"], source)
        )

    def _program(self, command: Command, stack: ExitStack) -> tuple[Program, Path]:
        """Return a command as a program, and the file that its first word names."""
        original = Path(command["folder"]) if command["folder"] else None
        parent = original.parent if original else Path(self._job["compile_cache"])
        copy = stack.enter_context(closing(WorkingCopy(original, parent)))
        outside = {"GIT_CEILING_DIRECTORIES": str(parent.absolute())}  # as for its build
        env = {**os.environ, **outside, **locale_for(command), **command["env"]}
        if "LC_ALL" not in locale_for(command) | command["env"]:
            env.pop("LC_ALL", None)  # it would override the study's choice

        def fresh_folder() -> Path:
            try:
                copy.reset()
            except BuildChanged as error:
                raise RunFailed("failed", str(error)) from None
            env["PWD"] = str(copy.path)
            return copy.path

        try:
            executable = runs.executable_of(command["words"][0], env, copy.path)
        except runs.CannotStart as error:
            raise RunFailed("failed", str(error)) from None
        program = Program(command["words"], env, fresh_folder, command["launcher"])
        program.deadline = lambda: self._deadline_s
        return program, executable

    def _reference_answer(self, check: Check, reference: Command) -> dict[str, str]:
        cache = Path(check["reference_cache"])
        with suppress(OSError, ValueError):
            answer = json.loads(cache.read_bytes())
            if isinstance(answer, dict) and answer.keys() == check["patterns"].keys():
                return answer
        try:
            with ExitStack() as stack:
                program, _ = self._program(reference, stack)
                program.patterns, program.faults = check["patterns"], _not_finite
                program.run()
        except RunFailed as failure:
            status: Status = "timeout" if failure.status == "timeout" else "failed"
            cause = f"the reference, {reference['backend']}, gave no answer: {failure.cause}"
            raise RunFailed(status, cause, failure.run) from None
        write_atomically(cache, json.dumps(program.answer).encode())
        return program.answer


def locale_for(command: Command) -> dict[str, str]:
    """Return the variable that keeps the user's locale from a program, unless the study sets one.

    The locale could change how the program prints numbers, and how long it takes.
    """
    is_set = any(name == "LANG" or name.startswith("LC_") for name in command["env"])
    return {} if is_set else {"LC_ALL": "C"}


def _not_finite(answer: dict[str, str]) -> list[str]:
    """Return the faults of a reference's answer. Two programs that both diverge must not pass."""
    unusable = (
        n for n, text in answer.items() if numbers.is_nan(text) or numbers.infinity_sign(text)
    )
    return [f"{name} is {answer[name][:60]}, which is not a finite number" for name in unusable]
