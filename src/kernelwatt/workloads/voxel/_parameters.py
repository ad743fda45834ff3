"""The parameters of the voxel workload, and the scene that they describe."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.errors import BadInput
from kernelwatt.api.inputs import InputFile
from kernelwatt.api.problem import MonteCarlo, TextParameter, choice_parameter, file_parameter
from kernelwatt.workloads.voxel import _parsers, _validation
from kernelwatt.workloads.voxel._benchmarks import BENCHMARKS
from kernelwatt.workloads.voxel._media import Media, read_media
from kernelwatt.workloads.voxel._scene import OUTSIDE, SOURCES, Scene, Source
from kernelwatt.workloads.voxel._volume import Volume, read_volume, skim_volume

OBLIQUE_SHIFT = 0.007, 0.003, 0
"""Distances along x, y and z in voxels. They exceed f32's rounding, and differ from each other."""
_SCENE: TextParameter = choice_parameter("scene", BENCHMARKS).metadata["parameter"]
_SOURCE: TextParameter = choice_parameter("source", SOURCES).metadata["parameter"]
_VOLUME = TextParameter(
    None, read_volume, True, "a .npy file of labels, in place of a scene", is_binary=True
)
_SOURCES_WITH = {
    "position": ("pencil", "disk", "isotropic"),
    "direction": ("pencil", "disk"),
    "radius": ("disk",),
    "emitters": ("emission",),
}


def _optional(read: Callable[[str], Any], meaning: str) -> Any:
    """Declare a field that is None unless it is set. A record's label leaves such a field out."""
    return field(default=None, metadata={"parameter": TextParameter(None, read, False, meaning)})


class _Settings(NamedTuple):
    """The parts of a scene that depend on the volume's shape, but not on its labels."""

    voxel_mm: float
    gate_ns: float
    reflects: bool
    source: Source


@cache
def _named(name: str) -> Scene:
    """Build a named scene once, for all the cells that a process plans."""
    return BENCHMARKS[name]()


@dataclass(frozen=True)
class SceneParameters(MonteCarlo):
    """A named scene or a user's volume, and the parameters that override its defaults."""

    scene: str | None = field(default=None, metadata={"parameter": _SCENE})
    """It becomes the default scene unless there is a volume."""
    volume: InputFile[Volume] | None = field(default=None, metadata={"parameter": _VOLUME})
    media: InputFile[Media] | None = file_parameter(
        read_media, "a CSV file of label, mua, mus, g and n, with coefficients per mm"
    )
    voxel_mm: float | None = _optional(
        partial(_parsers.positive, low=1e-6, high=1e6),
        "a voxel's side; by default the scene's, or 1",
    )
    gate_ns: float | str | None = _optional(
        _parsers.gate, "the time at which a photon expires; by default the scene's, or none"
    )
    reflect: bool | None = _optional(
        _parsers.boolean, "whether Fresnel's law applies; by default the scene's, or false"
    )
    source: str | None = _optional(
        _SOURCE.read, f"{_SOURCE.meaning}; by default the scene's, or pencil"
    )
    position: str | None = _optional(_parsers.position, "the source's x y z, in voxels")
    direction: str | None = _optional(_parsers.direction, "a beam's direction, as x y z")
    radius: float | None = _optional(
        partial(_parsers.positive, low=0.01, high=1e9), "a disk's radius, in voxels"
    )
    emitters: str | None = _optional(
        _parsers.labels, "the labels that emit, as in 2 5; by default every voxel emits"
    )

    def __post_init__(self) -> None:
        if not self.volume:
            self.settle(scene=self.scene or _SCENE.default)
        elif self.scene:
            raise BadInput(f"the scene {self.scene} has its own volume: leave out scene or volume")
        elif not self.media:
            raise BadInput("a volume needs media: name a table of label, mua, mus, g and n")
        volume, settings = self._volume(is_preview=True), self._settings()
        _validation.check_source(settings.source, volume.shape)
        if volume.used:  # the labels of a large volume are left to the job
            self._scene_of(volume)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of voxels along x, y and z. Planning knows it without reading the volume."""
        return self._volume(is_preview=True).shape

    @property
    def source_kind(self) -> str:
        """One of SOURCES. Planning knows it without reading the volume."""
        return self._settings().source.kind

    @property
    def reflects(self) -> bool:
        """Whether Fresnel's law applies. Planning knows it without reading the volume."""
        return self._settings().reflects

    def described_scene(self) -> Scene:
        """Return the scene, after reading the whole volume. Raise BadInput if it is refused."""
        return self._scene_of(self._volume(is_preview=False))

    def _scene_of(self, volume: Volume) -> Scene:
        voxel_mm, gate_ns, reflects, source = self._settings()
        media = self._media_of(volume)
        _validation.check_coefficients(media, voxel_mm)
        _validation.check_photons_end(media, volume.shape, voxel_mm, gate_ns, reflects)
        if source.kind == "emission":
            source = source._replace(emitters=self._emitters_of(volume))
        if reflects and source.kind == "pencil":
            source = _clear_of_edges(source, volume.shape)
        used = OUTSIDE, *media.values()
        return Scene(volume.indices, used, voxel_mm, gate_ns, reflects, source)

    def _volume(self, is_preview: bool) -> Volume:
        if self.volume:
            return self.volume.preview(skim_volume) if is_preview else self.volume.content
        named = _named(self.scene)
        return Volume(named.labels.shape, tuple(range(1, len(named.media))), named.labels)

    def _media_of(self, volume: Volume) -> Media:
        """Return the medium of each label that the volume uses, in the order of the labels."""
        if not self.media:
            return dict(enumerate(_named(self.scene).media[1:], start=1))
        table = self.media.content
        if missing := [label for label in volume.used if label not in table]:
            owner = self.volume.name if self.volume else self.scene
            fix = "add a row for it" if len(missing) == 1 else "add a row for each"
            if missing[0] == 0:
                fix += ". If 0 is air, its row is label 0, mua 0, mus 0, g 1, n 1"
            raise BadInput(f"{self.media.path}: no medium for {_listed(missing)} of {owner}: {fix}")
        return {label: table[label] for label in volume.used}

    def _emitters_of(self, volume: Volume) -> tuple[int, ...]:
        wanted = list(map(int, self.emitters.split())) if self.emitters else volume.used
        if missing := [label for label in wanted if label not in volume.used]:
            has = f"the volume has {_listed(list(volume.used))}"
            raise BadInput(f"emitters names {_listed(missing)}, which no voxel has: {has}")
        return tuple(volume.used.index(label) + 1 for label in wanted)

    def _settings(self) -> _Settings:
        if self.volume:
            x, y, _ = self.shape
            usual = _Settings(1, math.inf, False, Source("pencil", (x / 2, y / 2, 0)))
        else:
            named = _named(self.scene)
            usual = _Settings(named.voxel_mm, named.gate_ns, named.reflects, named.source)
        gate_ns = math.inf if self.gate_ns == _parsers.NO_GATE else self.gate_ns
        return _Settings(
            float(self.voxel_mm or usual.voxel_mm),
            float(gate_ns or usual.gate_ns),
            usual.reflects if self.reflect is None else self.reflect,
            self._source(usual.source),
        )

    def _source(self, usual: Source) -> Source:
        """Return the source, without its emitters. What its kind does not use keeps its default."""
        kind = self.source or usual.kind
        for name, kinds in _SOURCES_WITH.items():
            if kind not in kinds and getattr(self, name) is not None:
                fix = f"leave it out, or set source to {' or '.join(kinds)}"
                raise BadInput(f"the {kind} source has no {name}: {fix}")
        along = _parsers.vector(self.direction) if self.direction else usual.direction
        values: dict[str, Any] = {
            "position": _parsers.vector(self.position) if self.position else usual.position,
            "direction": tuple(own / math.hypot(*along) for own in along),
            "radius": self.radius or usual.radius,
        }
        if kind == "disk" and not values["radius"]:
            raise BadInput("the disk source needs a radius: set radius, in voxels")
        return Source(kind, **{k: value for k, value in values.items() if kind in _SOURCES_WITH[k]})


def _clear_of_edges(beam: Source, shape: tuple[int, ...]) -> Source:
    """Move the start of an oblique beam forwards by OBLIQUE_SHIFT, but not out of the box.

    A beam such as one at 45° from a voxel's corner would meet every edge exactly. Rounding would
    then choose the face that reflects or refracts it, and backends would disagree.
    """
    if beam.direction.count(0) == 2:
        return beam
    moved = np.add(beam.position, np.sign(beam.direction) * OBLIQUE_SHIFT)
    return beam._replace(position=tuple(np.clip(moved, 0, shape).tolist()))


def _listed(labels: list[int]) -> str:
    """Return a phrase such as "label 3" or "labels 3, 4", with at most ten labels."""
    more = f" and {len(labels) - 10} more" if labels[10:] else ""
    return f"label{'s' if labels[1:] else ''} {', '.join(map(str, labels[:10]))}{more}"
