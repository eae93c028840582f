"""Identify the data that a scene is about, so that Save never replaces a scene of other data."""

from collections.abc import Hashable
from dataclasses import dataclass

from msgspec.structs import astuple

from kpm_engine.data.formats.table import Table
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.sources import Generated, Source
from kpm_engine.workspaces.scenes.scene import Scene


@dataclass(frozen=True)
class Subject:
    explore: Hashable
    models: Hashable
    curves: Hashable
    unlabelled: Hashable  # Spectrum's own table


@dataclass(frozen=True)
class Version:
    """Pair a scene with the identity of its data.

    A painting does not record which data it began from, so each version passes that to the next.
    """

    scene: Scene
    data: Hashable  # tells Explore's data from any other
    shelved: Hashable  # the same for the shelved painting

    @classmethod
    def first(cls, scene: Scene) -> "Version":
        return cls(scene, _identity(scene.explore.source), object())

    @property
    def subject(self) -> Subject:
        models, curves = self.scene.curve.table, self.scene.labs.stability.table
        law = self.scene.spectrum.law
        table = (
            _contents(law.table)
            if isinstance(law, DataFile) and self.scene.spectrum.is_table
            else None
        )
        return Subject(self.data, models and _contents(models), curves and curves.rows, table)

    def with_scene(self, scene: Scene) -> "Version":
        return Version(scene, self.data, self.shelved)

    def followed_by(self, scene: Scene, is_dragging: bool) -> "Version":
        """Return the version that one change leads to."""
        old, new = self.scene.explore.source, scene.explore.source
        if new is self.scene.shelved:
            data = self.shelved
        else:
            data = self.data if _continues(old, new, is_dragging) else _identity(new)
        return Version(scene, data, self.data if scene.shelved is old else self.shelved)


def _continues(old: Source, new: Source, is_dragging: bool) -> bool:
    if isinstance(new, Painted):
        is_same = isinstance(old, Painted) and (old.name, old.points) == (new.name, new.points)
        return is_same or is_dragging  # a drag is a brush stroke over the old data
    if isinstance(old, Generated) and isinstance(new, Generated) and old.name == new.name:
        # A control changes one field. An example changes several, and counts as other data.
        return sum(a != b for a, b in zip(astuple(old), astuple(new), strict=True)) <= 1
    return False


def _identity(source: Source) -> Hashable:
    if isinstance(source, Painted):
        return object()
    if isinstance(source, DataFile):
        return _contents(source.table)
    return source if isinstance(source, Generated) else (type(source), source.name)


def _contents(table: Table) -> Hashable:
    return table.cells.digest, tuple(
        column.codes and column.codes.digest for column in table.columns
    )
