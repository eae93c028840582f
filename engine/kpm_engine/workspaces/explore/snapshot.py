"""What the worker tells the window about Explore."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.sources import Source, split_of
from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Confusion, Fit
from kpm_engine.machine.selection.selector import Choice
from kpm_engine.machine.selection.staircase import Stretch
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.field import Boundary, Shades
from kpm_engine.plotting.marks import STALE, Axis, Content, Plot
from kpm_engine.plotting.panel import Panel
from kpm_engine.plotting.plane import Plane
from kpm_engine.plotting.thumbnails import Picture
from kpm_engine.results.thresholds import event_of
from kpm_engine.runtime.arrays import Array, Mask, Numbers
from kpm_engine.workspaces.explore.lower.class_profiles import Profile, Wave
from kpm_engine.workspaces.explore.picture.large_data import Counts, has_preview
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import (
    ErrorPanel,
    Pin,
    PlaneName,
    Settings,
    Show,
)

T = TypeVar("T")
Thumbnails = Mapping[int, Picture | Profile | Wave]  # by the function's number, from 1


@dataclass(frozen=True, eq=False)
class Part(Generic[T]):
    """A result that comes after the boundary. `compute` yields it again and again as it fills in,
    and yields nothing where it does not apply."""

    compute: Callable[[Request, "Snapshot"], Iterator[T]] = lambda *_: iter(())
    needs: "tuple[Part[Any], ...]" = ()  # the parts that it reads, which are computed first


@dataclass(frozen=True, eq=False)
class Decision:
    """The projection machine's choice of D for the class in focus."""

    choice: Choice  # the one in force
    rule_choice: Choice | None  # the rule's own, once it is known
    advice: Choice | None  # what would be in force but for a D set by hand
    measured: Choice | None  # by the user's stretch, or the rule's, or else the longest chord

    @property
    def follows_rule(self) -> bool:
        return self.choice is self.rule_choice

    @property
    def stretch(self) -> Stretch | None:
        return self.measured.stretch if self.measured else None

    @property
    def penalty(self) -> float | None:
        """The λ on show, if dimensions are priced linearly."""
        return self.advice.linear_penalty if self.advice else None


# The explorer computes these itself.
MODEL: Part[None] = Part()  # is pending while a sketch stands in for the model
DECISION: Part[Decision] = Part()
WHOLE_CURVE: Part[None] = Part()
TODAYS_FIT: Part[None] = Part()  # fills in while a stored model is compared with it
ALL_POINTS: Part[None] = Part()  # fills in while a preview is on show


@dataclass(frozen=True, eq=False)
class Enlarged:
    """One eigenfunction over the boundary's plot."""

    index: int
    shades: Shades | None  # only over a slice through the features
    weight: float  # its coefficient in the model on show
    share: float  # of the sum of the squared coefficients


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """One consistent picture of `fit`. Until D is chosen, that is a fit at the last D shown.

    A part that is `pending` still has its value from the previous snapshot, and is drawn faded.
    The part that is `filling` is current, but incomplete.
    """

    settings: Settings
    fit: Fit  # the model on show
    machine: ProjectionFit  # whose curve is drawn; it is `fit` too, unless another method made that
    focus: int  # the index of the two-class problem whose curves are shown
    data: Dataset  # as that problem
    default_sigma: float
    labels_available: int  # before any are hidden
    all_points: Dataset  # of which a preview is fitted on a subsample
    plane_name: PlaneName
    plane: Plane
    risk: Array  # as far as it is solved
    last_dimension: int  # where the axes of D end
    boundary: Boundary
    density: Counts | None  # in place of the training points, if there are very many
    enlarged: Enlarged | None
    thumbnails: Thumbnails
    parts: Mapping[Part[Any], Any]
    pending: frozenset[Part[Any]]
    filling: Part[Any] | None = None

    def get(self, part: Part[T]) -> T | None:
        return self.parts.get(part)

    def current(self, part: Part[T]) -> T | None:
        """Return the part's value, unless it is left over from earlier settings."""
        return None if part in self.pending else self.parts.get(part)

    def opacity(self, part: Part[Any]) -> float:
        return STALE if part in self.pending else 1.0

    def with_part(self, part: Part[T], value: T | None, is_filling: bool = False) -> "Snapshot":
        # Not `replace`, whose cost over all the parts would be a tenth of a new D's.
        changed, filling = object.__new__(Snapshot), part if is_filling else None
        new = {"parts": {**self.parts, part: value}, "pending": self.pending - {part}}
        vars(changed).update(vars(self), filling=filling, **new)
        return changed

    def with_show(self, show: Show) -> "Snapshot":
        """Take over what the user has ticked since, which needs no computing."""
        if show == self.show:
            return self
        return replace(self, settings=structs.replace(self.settings, show=show))

    @property
    def show(self) -> Show:
        return self.settings.show

    @property
    def is_finished(self) -> bool:
        return not self.pending and self.filling is None

    @property
    def model(self) -> ModelSettings:
        """The settings, with the σ, the metric and the class weights that the fit settled on."""
        spec, has_metric = self.machine.spec, self.machine.kernel.has_metric
        return structs.replace(
            self.settings.model,
            sigma=spec.sigma,
            learn_metric=has_metric,
            balanced=spec.loss.balanced,
        )

    @property
    def machine_model(self) -> ModelSettings:
        """The same, for the projection machine."""
        return structs.replace(self.model, select=self.settings.machine.select)

    @property
    def sample(self) -> Dataset:
        """The data with all their classes."""
        return self.fit.sample

    @property
    def has_many_classes(self) -> bool:
        return len(self.sample.class_names) > 2

    @property
    def focus_class(self) -> int:
        """The class whose score is shown. Of two, that is the second."""
        return self.focus if self.has_many_classes else 1

    @property
    def focus_name(self) -> str:
        return self.sample.class_names[self.focus_class] if self.sample.class_names else ""

    @property
    def event_class(self) -> int:
        """The class that is looked for, of which the ROC, the precision and the threshold speak."""
        names, asked = self.sample.class_names, self.settings.view.focus
        if self.has_many_classes:
            return self.focus
        return names.index(asked) if asked in names else event_of(self.sample)

    @property
    def is_wide(self) -> bool:
        """Whether the points have more features than a plane can show."""
        return self.sample.x.shape[1] > 2

    @property
    def lists_rows(self) -> bool:
        """Whether rows and columns mean more than the picture of the points does."""
        return self.is_wide or self.sample.is_table

    @property
    def shows_held_out(self) -> bool:
        """Whether results on held-out rows are on show. Those of test rows can be hidden."""
        return self.show.test_error or not len(self.sample.x_test)

    @property
    def error_panel(self) -> ErrorPanel:
        return self.settings.view.error_panel or ("roc" if self.lists_rows else "confusion")

    @property
    def dimension(self) -> int:
        return self.machine.dimensions[self.focus]

    @property
    def is_settled(self) -> bool:
        return MODEL not in self.pending

    @property
    def shows_machine(self) -> bool:
        return self.fit is self.machine

    @property
    def is_on_path(self) -> bool:
        """Whether setting this D by hand would give the very model on show."""
        return self.shows_machine and len(set(self.fit.dimensions)) == 1

    @property
    def functions_in_use(self) -> int:
        """How many of the eigenfunctions on show the model reads, over all its classes."""
        return max(self.fit.dimensions) if self.shows_machine else self.machine.basis.size

    @property
    def eigenvalues(self) -> Array:
        return self.machine.basis.eigenvalues[: self.last_dimension]

    @property
    def size(self) -> int:
        """How many training points there are. A preview is fitted on fewer."""
        return len(self.all_points.x)

    @property
    def has_preview(self) -> bool:
        return has_preview(self.size, self.sample.is_table)

    @property
    def is_preview(self) -> bool:
        return len(self.sample.x) < self.size

    @property
    def longest_curve(self) -> int:
        """The last D of any curve. Kernels that lost a choice may go beyond the winner's rank."""
        return max(len(self.eigenvalues), len(self.machine.choices[self.focus].risk))

    @property
    def origin(self) -> Source:
        """The source of which these data are one draw."""
        return split_of(self.settings.source, 1)

    @property
    def mistakes(self) -> Mask:
        return self.fit.predicted != self.sample.labels

    @cached_property
    def confusion(self) -> Confusion:
        return self.fit.train_confusion()

    @property
    def class_looks(self) -> list[int]:
        """Each class's colour and shape. In a painting they stay when another class is erased."""
        sample = self.sample
        names = sample.class_names if sample.frame is None else sample.all_classes
        return [names.index(name) for name in sample.class_names]

    def has_plane_of(self, pin: Pin) -> bool:
        return pin.axis_names == self.plane.axis_names

    def pin(self) -> Pin:
        kernel = self.fit.kernel
        width = f"σ = {kernel.width:.3g}" if kernel.width else kernel.title
        line, names = Numbers(self.boundary.line.copy()), self.plane.axis_names
        return Pin(line=line, axis_names=names, caption=f"{self.fit.title}, {width}")


@dataclass(frozen=True)
class Unfitted:
    """In place of a snapshot, for a painting that lacks points or classes."""

    settings: Settings
    is_finished: bool = True


ExplorePanel = Panel[Snapshot, Settings]
OTHER_TASK = {  # by whether the panel is for regression
    False: "This panel is for classes, and the target is a number.",
    True: "This panel is for regression, and the label has classes.",
}


def for_classes(panel: ExplorePanel) -> ExplorePanel:
    return _for_task(panel, False)


def for_numbers(panel: ExplorePanel) -> ExplorePanel:
    return _for_task(panel, True)


def _for_task(panel: ExplorePanel, is_regression: bool) -> ExplorePanel:
    """Hide a panel under the other task. If it is asked for by name, it says why it is empty."""
    refusal = OTHER_TASK[is_regression]

    def plot(snapshot: Snapshot) -> Content:
        applies = snapshot.sample.is_regression == is_regression
        return panel.plot(snapshot) if applies else Plot(Axis(0, 1), Axis(0, 1), message=refusal)

    def is_shown(snapshot: Snapshot) -> bool:
        return snapshot.sample.is_regression == is_regression and panel.is_shown(snapshot)

    return replace(panel, plot=plot, is_shown=is_shown)


@dataclass(frozen=True, kw_only=True)
class Study:
    """A tab of the lower area. Its panels name it as their `page`."""

    name: str
    title: str
    help: str
    panels: tuple[ExplorePanel, ...]
    is_quick: bool = False  # its panels' parts do not wait for the validation
    is_offered: Callable[[Settings, Snapshot | None], bool] = lambda *_: True
