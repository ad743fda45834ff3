"""The model of one item in a study's `programs`."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

import logging
from collections.abc import Callable, Collection
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo

from kernelwatt.api.errors import BadInput
from kernelwatt.api.precisions import PRECISIONS
from kernelwatt.catalog.programs import placeholders, work
from kernelwatt.catalog.programs.definition import (
    NATIVE,
    BackendDefinition,
    CheckDefinition,
    ParamValue,
    ProgramDefinition,
    Tolerance,
)
from kernelwatt.catalog.programs.entries import ProgramBackend, ProgramWorkload
from kernelwatt.catalog.programs.problem import RESERVED_NAMES
from kernelwatt.config import parsers, program_values
from kernelwatt.config.experiment import Experiment
from kernelwatt.config.loader import Value, canonical
from kernelwatt.config.model import Model, Scalar, Text, one_or_list, read_with
from kernelwatt.config.program_backend import BackendModel
from kernelwatt.runtimes import registry

_WAYS_TO_CHECK = (
    "write 'check: {reference: BACKEND, rtol: 1e-9}' to compare the answer with one backend's,"
    " 'check: {expect: {NAME: VALUE}}' if you know it, or 'check: exit_status' to check no answer"
)
_RESERVED_BACKENDS = ("all", "cpu", "gpu")
"""An experiment gives these words another meaning, in `backends` and in `max_n`."""

_Parameters = dict[str, tuple[ParamValue, Callable[[str], ParamValue]]]


def _unread(accepts: Any) -> Any:
    return read_with(lambda value, _: value, accepts)


class CheckModel(Model):
    """How a program's answer is checked on every run."""

    reference: Annotated[Value | None, _unread(Scalar)] = None
    """The backend whose answer is the right one."""
    expect: Annotated[Value | None, _unread(dict[str, Scalar])] = None
    """The right value of each part of the answer, as a number or as text."""
    rtol: Annotated[Value | None, _unread(Scalar | dict[str, Scalar])] = None
    """The relative tolerance for numbers, or one for each precision. The default is 0."""
    atol: Annotated[Value | None, _unread(Scalar | dict[str, Scalar])] = None
    """The absolute tolerance, in the same form."""


def _params(value: Value, _: ValidationInfo) -> _Parameters:
    named = program_values.named(value, "parameter", RESERVED_NAMES)
    for item in (item for item in named.values() if item.is_list):
        raise item.error("write its default here, and list its values in an experiment's 'params'")
    return {name: program_values.parameter(item) for name, item in named.items()}


def _work(value: Value, info: ValidationInfo) -> str:
    numbers = [k for k, (default, _) in info.data["params"].items() if not isinstance(default, str)]
    if value.is_mapping or "{" in value.text():
        raise value.error("write the names without braces, as in n * n * steps")
    return value.parse(partial(work.validate, known=["n", *numbers]))


def _answer(value: Value, _: ValidationInfo) -> dict[str, str]:
    if not value.is_mapping:
        raise value.error(r"name each part of the answer, as in {sum: 'sum = (\S+)'}")
    named = program_values.named(value, "part of the answer", ["reference_backend"]).items()
    return {name: program_values.pattern(item) for name, item in named}


def _check(value: Value, _: ValidationInfo) -> CheckModel | None:
    if not value.is_mapping and canonical(value.text()) == "exit_status":
        return None
    check = CheckModel.read(value) if value.is_mapping else None
    if not check or bool(check.reference) == bool(check.expect):
        raise value.error(_WAYS_TO_CHECK)
    return check


def _backends(value: Value, info: ValidationInfo) -> dict[str, BackendDefinition]:
    named = program_values.named(value, "backend", _RESERVED_BACKENDS).items()
    params = list(info.data["params"])
    return {name: BackendModel.read(item, context=params).resolve() for name, item in named}


class ProgramModel(Model):
    """A whole program, in any language. It becomes a workload."""

    unit: Text = "element"
    """The name of one unit of work, in the singular, such as cell update."""
    params: Annotated[_Parameters, read_with(_params, dict[str, Scalar])] = {}
    """Each parameter's default: a number or a word. An experiment can set other values."""
    precisions: Annotated[list[str], one_or_list(partial(parsers.precision, known=PRECISIONS))] = []
    """The precision that it computes in, or those that {precision} can select."""
    work: Annotated[str, read_with(_work)] = "n"
    """The units of work in one run, as a formula of n and the parameters."""
    answer: Annotated[dict[str, str], read_with(_answer, dict[str, Scalar])] = {}
    """For each part of the answer, a regular expression that finds it in the standard output."""
    check: Annotated[CheckModel | None, read_with(_check, CheckModel | Literal["exit_status"])] = (
        None
    )
    """A reference backend, the values to expect, or exit_status to check no answer."""
    backends: Annotated[
        dict[str, BackendDefinition], read_with(_backends, dict[str, BackendModel])
    ] = Field(examples=["{serial: {command: './main {n}'}}"])
    """The ways to build and run it, by name."""

    def resolve(self, name: str) -> ProgramWorkload:
        """Return the program as a workload."""
        if "check" not in self.model_fields_set:
            raise self._source.error(f"'check' is missing: {_WAYS_TO_CHECK}")
        used = set().union(*map(placeholders.used_by, self.backends.values()))
        precisions = self.precisions or list(PRECISIONS) * ("precision" in used)
        definition = ProgramDefinition(
            name=name,
            unit=self.unit,
            params={name: default for name, (default, _) in self.params.items()},
            precisions=precisions,
            work=self.work,
            check=self._resolved(self.check, precisions or [NATIVE]) if self.check else None,
            backends=self.backends,
        )
        return ProgramWorkload(definition, {name: read for name, (_, read) in self.params.items()})

    def _resolved(self, check: CheckModel, precisions: list[str]) -> CheckDefinition:
        if not self.answer:
            example = r"answer: {sum: 'sum = (\S+)'}"
            raise self.error("check", f"it needs an answer to check: add a line such as {example}")
        return CheckDefinition(
            patterns=self.answer,
            reference=check.reference.parse(self._reference) if check.reference else "",
            expect=self._expected(check.expect) if check.expect else {},
            rtol=_tolerance(check.rtol, precisions, below=1),
            atol=_tolerance(check.atol, precisions, below=1e300),
        )

    def _reference(self, text: str) -> str:
        name = parsers.choice(text, "backend", self.backends)
        kinds = {
            k: registry.by_runtime()[b["runtime"]].device_kinds for k, b in self.backends.items()
        }
        if "cpu" not in kinds[name] and any("cpu" in own for own in kinds.values()):
            raise BadInput(f"{name} needs a GPU, which a CPU's cell lacks: take a CPU backend")
        return name

    def _expected(self, value: Value) -> dict[str, str]:
        given = value.mapping(self.answer, "part of the answer")
        if missing := [name for name in self.answer if name not in given]:
            raise value.error(f"add the value of {missing[0]}, or take it out of 'answer'")
        known = [*placeholders.BUILT_IN, *self.params]
        texts = {name: program_values.any_text(item) for name, item in given.items()}
        for item in given.values():
            item.parse(partial(placeholders.validate, known=known))
        return texts


def _tolerance(value: Value | None, precisions: list[str], below: float) -> Tolerance:
    parse = partial(program_values.tolerance, below=below)
    if not (value and value.is_mapping):
        return value.parse(parse) if value else 0
    return {k: item.parse(parse) for k, item in value.mapping(precisions, "precision").items()}


def read_programs(value: Value, taken: Collection[str]) -> dict[str, ProgramWorkload]:
    """Read a study's `programs`. `taken` has the names of the other workloads."""
    named = program_values.named(value, "program", taken).items()
    return {name: ProgramModel.read(item).resolve(name) for name, item in named}


def warn_of_unused(experiment: Experiment) -> None:
    """Warn if an experiment varies a size or a parameter that a program is never told."""
    values = {"n": set(experiment.sizes)}
    for grid in experiment.params:
        for name, listed in grid.items():
            values.setdefault(name, set()).update(listed)
    varied = {name for name, own in values.items() if len(own) > 1}
    for backend in (own for own in experiment.backends if isinstance(own, ProgramBackend)):
        for name in sorted(varied - placeholders.used_by(backend.definition)):
            message = "%s: %s does not use {%s}, so every value of it measures the same command"
            logging.getLogger(__name__).warning(message, experiment.place, backend.name, name)
