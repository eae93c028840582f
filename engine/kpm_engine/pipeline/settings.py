"""Everything that decides what the Explore view shows."""

from msgspec import Struct

from kpm_engine.data.sources import Source, find_source
from kpm_engine.model.settings import ModelSettings

Bounds = tuple[float, float, float, float]  # left, right, bottom, top


class View(Struct, frozen=True, kw_only=True):
    """What is computed for drawing."""

    components: bool = True  # with more than two features: principal components, or features
    axes: tuple[int, int] = (0, 1)
    aspect: float = 1.15  # the boundary plot's width over its height
    bounds: Bounds | None = None  # set to keep the plot still while the data change
    first_function: int | None = None  # None lets the strip follow D
    function: int | None = None  # the eigenfunction drawn in place of the score
    bayes: bool = False
    svm: bool = False
    svm_cost: float | None = None  # None for the cross-validated C
    study: str = "penalty"  # which plots lie under the risk curve


class Show(Struct, frozen=True, kw_only=True):
    """What is drawn. Changing these computes nothing."""

    margins: bool = True
    mistakes: bool = True
    test_error: bool = True
    test_risk: bool = False
    test_points: bool = False


class Settings(Struct, frozen=True, kw_only=True):
    source: Source = find_source("banana-like")
    model: ModelSettings = ModelSettings(select="slope")
    view: View = View()
    show: Show = Show()

    @property
    def subject(self) -> str:
        return self.source.name
