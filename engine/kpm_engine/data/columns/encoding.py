"""Turn columns into numbers, in a way that is learnt on the training rows and kept for new ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import msgspec
import numpy as np
from msgspec import Struct

from kpm_engine.data.columns.cells import numbers_in
from kpm_engine.data.columns.dates import DateOrder, as_counted_in_r, date_order, is_dates
from kpm_engine.data.columns.levels import NO_LEVEL, Levels, category_key, levels_of
from kpm_engine.data.columns.strays import Cleaning
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.runtime.task import checkpoint


class Feature(Struct, frozen=True, kw_only=True):
    """One column of the table. A text column becomes one or more indicator columns."""

    heading: str
    number: int
    unit: str = ""
    levels: tuple[str, ...] | None = None  # None for numbers
    fills: tuple[float, ...] = (0.0,)  # the training means, which stand in for a missing value
    dates: DateOrder | None = None  # if the numbers are dates, the order that those were in
    cleaning: Cleaning | None = None
    namesakes: int = 1  # how many of the training table's columns had this heading
    limits_are_gaps: bool = msgspec.field(default=False, name="words_are_gaps")  # in format 2

    @property
    def name(self) -> str:
        return self.heading or f"column {self.number}"

    @property
    def titles(self) -> list[str]:
        if not self.levels:
            return [f"{self.name} ({self.unit})" if self.unit else self.name]
        return [
            f"{self.name} = {self.levels[code]}" for code in _indicator_levels(len(self.levels))
        ]

    def numbers(self, table: Table, index: int) -> Array:
        """Read a column as this feature's numbers, before they are cleaned."""
        numbers = numbers_in(table, index, self.dates, not self.limits_are_gaps)
        if table.format == "R" and not self.dates and is_dates(table.columns[index].words):
            return as_counted_in_r(numbers, self.fills[0])  # as a model of format 2 learnt them
        return numbers

    def categories(self, table: Table, index: int) -> tuple[Indices, Levels]:
        """Find each row's place in `levels`, or NO_LEVEL, beside the column's own categories."""
        column, levels = table.columns[index], set(self.levels or ())
        if len(levels.intersection(column.unlabelled_words)) > len(levels & {*column.words}):
            bare = msgspec.structs.replace(column, words=column.unlabelled_words)  # as learnt
            columns = (*table.columns[:index], bare, *table.columns[index + 1 :])
            table = msgspec.structs.replace(table, columns=columns)
        own = levels_of(table, index, category_key)
        known = {category_key(name): place for place, name in enumerate(self.levels or ())}
        # Without other codes beside it, a cell NA has been read as empty.
        empty = NO_LEVEL if "NA" in own.names else known.get(category_key("NA"), NO_LEVEL)
        places = [known.get(category_key(name), NO_LEVEL) for name in own.names]
        return np.array([*places, empty])[own.codes], own

    def values(self, table: Table, index: int, rows: Indices) -> Array:
        """Encode those rows, with shape (encoded columns, rows) and NaN for missing values."""
        if self.levels is None:
            numbers = self.numbers(table, index)[rows]
            return (self.cleaning(numbers) if self.cleaning else numbers)[None]
        places = self.categories(table, index)[0][rows]
        indicators = places == np.c_[_indicator_levels(len(self.levels))]
        return np.where(places == NO_LEVEL, np.nan, indicators)


class Encoding(Struct, frozen=True, kw_only=True):
    features: tuple[Feature, ...]
    label: Feature
    width: int  # the number of the table's last column
    takes_indicators: bool = False  # for a painting, whose points may lie between two categories

    @classmethod
    def plain(cls, names: Sequence[str]) -> "Encoding":
        features = tuple(Feature(heading=name, number=k) for k, name in enumerate(names, 1))
        label = Feature(heading="label", number=len(names) + 1)
        return cls(features=features, label=label, width=label.number)

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(title for feature in self.features for title in feature.titles)

    @property
    def names(self) -> list[str]:
        """Name each feature. Those that share a heading are told apart by their numbers."""
        uses = Counter(one.name for one in self.features)
        return [
            f"{f.name} (column {f.number})" if uses[f.name] > 1 else f.name for f in self.features
        ]

    @property
    def headings(self) -> list[str]:
        return [feature.heading for feature in self.features if feature.heading]

    def apply(self, table: Table, columns: Sequence[int | None], rows: Indices) -> Array:
        """Encode those rows as points. `columns` gives each feature's index in the table."""
        check_shape(len(rows), len(self.titles))
        x, start = np.empty((len(self.titles), len(rows))), 0
        for feature, index in zip(self.features, columns, strict=True):
            checkpoint()
            if index is None:
                absent = 0.0 if table.is_sparse else np.nan
                values = np.full((len(feature.fills), len(rows)), absent)
            elif (unit := table.columns[index].unit) and feature.unit not in ("", unit):
                raise InputError(
                    f"{feature.name!r} is in {unit}, and was learnt in {feature.unit}."
                )
            else:
                values = self.as_read(feature, table, index).values(table, index, rows)
            fills = np.c_[list(feature.fills)]
            x[start : start + len(values)] = np.where(np.isnan(values), fills, values)
            start += len(values)
        return np.ascontiguousarray(x.T)

    def match(self, table: Table) -> tuple[list[int | None], int | None, list[Diagnostic]]:
        """Find the features and the label in another table: by name, if both have names."""
        keys = {name_key(column.heading) for column in table.columns}
        # An export calls a column that had no heading "column 3".
        if table.has_header and (self.headings or any(f.name in keys for f in self.features)):
            return *self._match_names(table), []
        numbers = self._numbers_for(table.columns[-1].number)
        places = {column.number: index for index, column in enumerate(table.columns)}
        *columns, label = (places.get(number) for number in numbers)
        if label is None and (found := _label_in(table, [])) in columns and found is not None:
            raise InputError(
                f"The model needs {len(columns)} columns beside the label, "
                f"{quoted_list([feature.name for feature in self.features])}, "
                f"and the file has {quoted_list(table.names)}."
            )
        message = "The columns are matched by their order, as one of the tables has no header."
        should_warn = table.has_header or self.headings
        return columns, label, [Diagnostic("columns-by-order", message)] if should_warn else []

    def as_read(self, feature: Feature, table: Table, index: int) -> Feature:
        """Return the feature, or a numeric one if a painting's indicator stands in for it."""
        is_titled = name_key(table.columns[index].heading) == name_key(feature.titles[0])
        is_indicator = self.takes_indicators and bool(feature.levels) and is_titled
        return msgspec.structs.replace(feature, levels=None) if is_indicator else feature

    def _match_names(self, table: Table) -> tuple[list[int | None], int | None]:
        *columns, label = _by_name(table, (*self.features, self.label), self.takes_indicators)
        absent = [f.name for f, i in zip(self.features, columns, strict=True) if i is None]
        if table.format == "libsvm" and len(absent) < len(columns):
            # Such a file has no trace of a numbered feature that is zero throughout.
            absent = [name for name in absent if not name.removeprefix("feature ").isdecimal()]
        if absent:
            raise InputError(
                f"The model needs the columns {quoted_list(absent)}, "
                f"and the file has {quoted_list(table.names)}."
            )
        declared = (i for i, column in enumerate(table.columns) if column.declared == "label")
        label = next(declared, label)
        return columns, _label_in(table, columns) if label is None else label

    def _numbers_for(self, width: int) -> list[int]:
        numbers, label = [feature.number for feature in self.features], self.label.number
        if width == self.width:
            return [*numbers, label]
        if width == self.width - 1:
            return [*(number - (number > label) for number in numbers), 0]
        if width == len(numbers):
            return [*range(1, width + 1), 0]
        raise InputError(
            f"The file has {width} columns, and the model needs {len(numbers)}: "
            f"{quoted_list([feature.name for feature in self.features])}."
        )


def learn_feature(
    table: Table, index: int, is_text: bool, cleaning: Cleaning | None, rows: Indices
) -> Feature:
    """Learn a column's categories and its mean from those rows."""
    column, names, dates = table.columns[index], None, None
    if is_text:
        levels = levels_of(table, index, category_key)
        names = tuple(levels.names[c] for c in np.unique(levels.codes[rows]) if c != NO_LEVEL)
        check_shape(len(rows), len(names))
    elif is_dates(column.words):
        dates = date_order(column.words)[0]
    feature = Feature(
        heading=column.heading,
        number=column.number,
        unit=column.unit,
        levels=names,
        dates=dates,
        cleaning=cleaning,
        namesakes=_heading_counts(table)[column.name],
    )
    values = feature.values(table, index, rows)
    known = values[:, ~np.isnan(values[0])]
    fills = np.zeros(len(values))
    if known.size:  # clipping keeps a constant column exactly constant
        fills = np.clip(known.mean(axis=1), known.min(axis=1), known.max(axis=1))
    return msgspec.structs.replace(feature, fills=tuple(fills.tolist()))


@lru_cache(maxsize=1)
def _heading_counts(table: Table) -> Counter[str]:
    return Counter(table.names)


def _indicator_levels(count: int) -> range:
    """Return the levels that get an indicator column. Of two levels, the second is enough."""
    return range(count - 1, count) if count <= 2 else range(count)


def _by_name(
    table: Table, features: Sequence[Feature], takes_indicators: bool
) -> Iterator[int | None]:
    exact, loose, numbers_by_name = defaultdict(list), defaultdict(list), defaultdict(list)
    for index, column in enumerate(table.columns):
        exact[column.title].append(index)
        loose[name_key(column.title)].append(index)
    for feature in features:
        numbers_by_name[feature.name].append(feature.number)
    for feature in features:
        # A column that is exactly another feature's cannot stand in for this one.
        found = exact[feature.name] or [
            i
            for i in loose[name_key(feature.name)]
            if table.columns[i].heading not in numbers_by_name
        ]
        has_other_title = takes_indicators if feature.levels else bool(feature.unit)
        if not found and has_other_title:
            found = loose[name_key(feature.titles[0])]  # as an export has it
        if len(numbers := numbers_by_name[feature.name]) == len(found):
            found = [found[numbers.index(feature.number)]]
        elif len(found) > 1 or len(numbers) > 1:
            has_several, count = len(found) > len(numbers), len(found)
            found = [index for index in found if table.columns[index].number == feature.number]
            if has_several and (not found or count > feature.namesakes):
                raise InputError(f"Several columns are named {feature.heading!r}. Keep only one.")
        yield found[0] if found else None


def _label_in(table: Table, used: Sequence[int | None]) -> int | None:
    """Find a last column headed "label", as an export may have in place of the label's name."""
    last = len(table.columns) - 1
    return last if name_key(table.columns[last].heading) == "label" and last not in used else None
