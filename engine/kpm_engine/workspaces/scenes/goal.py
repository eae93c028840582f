"""A goal that a lesson's step sets, and how far the model on show is from it."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.data.sources.sources import Generated, Source
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.runtime.messages import InputError, require_number, require_one_of
from kpm_engine.workspaces.explore.measures.held_out import TEST_CONFUSION, TEST_RMSE
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.snapshot import Snapshot

OTHER_DATA = "The goal is for this step's own data. Undo your change to them."


@dataclass(frozen=True)
class Measure:
    title: str
    read: Callable[[Snapshot], float | None]
    wording: str = "{} = {:.4g}"


def _test_error(snapshot: Snapshot) -> float | None:
    found = snapshot.current(TEST_CONFUSION)
    return None if found is None else found.error


def _validated(snapshot: Snapshot, is_regression: bool) -> float | None:
    found = snapshot.current(VALIDATION)
    return found.error if found and snapshot.sample.is_regression == is_regression else None


# Named as in the JSON of `fit`. A vote counts all the functions that it reads as its dimension.
MEASURES = {
    "test_error": Measure("test error", _test_error, "{} {:.2%}"),
    "train_error": Measure(
        "training error",
        lambda s: None if s.sample.is_regression else s.confusion.error,
        "{} {:.2%}",
    ),
    "validation_error": Measure("validated error", lambda s: _validated(s, False), "{} {:.2%}"),
    "test_rmse": Measure("test RMSE", lambda s: s.current(TEST_RMSE), "{} {:.4g}"),
    "validation_rmse": Measure("validated RMSE", lambda s: _validated(s, True), "{} {:.4g}"),
    "dimension": Measure("D", lambda s: s.functions_in_use),
    "sigma": Measure("σ", lambda s: s.fit.kernel.width),
    "n_train": Measure("n", lambda s: len(s.sample.x), "{} = {:,}"),
}


class Goal(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    text: str
    below: dict[str, float] = {}
    above: dict[str, float] = {}

    def check(self) -> None:
        if not self.below and not self.above:
            raise InputError("A goal needs a limit, such as goal.below.test_error = 0.12.")
        for name, limit in (*self.below.items(), *self.above.items()):
            require_one_of("A goal's measure", name, list(MEASURES))
            require_number(f"The goal's {name}", limit, 0, 1 if name.endswith("error") else 1e300)

    def check_data(self, source: Source) -> None:
        """Refuse a goal that these data cannot measure, as no student could reach it."""
        has_test_file = getattr(source, "test_table", None) is not None
        is_validated = isinstance(source, Tabular) and not (source.test_share or has_test_file)
        for name in self.below | self.above:
            if is_validated and name.startswith("test"):
                raise InputError(
                    f"The table has no test rows. Use {name.replace('test', 'validation')} in the "
                    "goal, or set scene.explore.source.test_share."
                )
            if name.startswith("validation") and not is_validated:
                raise InputError(f"Only a table with no test rows has a {name}.")

    def assess(self, snapshot: Snapshot, source: Source) -> tuple[bool, str]:
        """Say whether a finished snapshot meets the goal, and word the figures that decide it.

        `source` is the step's own data. Easier data, such as those with less noise, do not count.
        """
        names, shown = [*(self.below | self.above)], snapshot.settings.source
        if "n_train" in names and isinstance(shown, Generated) and isinstance(source, Generated):
            shown = replace(shown, size=source.size)
        if shown != source:
            return False, OTHER_DATA
        values: dict[str, float] = {}
        for name in names:
            if (value := MEASURES[name].read(snapshot)) is None:
                return False, f"This model has no {MEASURES[name].title}."
            values[name] = value
        is_met = all(values[name] < limit for name, limit in self.below.items()) and all(
            values[name] > limit for name, limit in self.above.items()
        )
        words = (MEASURES[n].wording.format(MEASURES[n].title, values[n]) for n in names)
        return is_met, ", ".join(words)
