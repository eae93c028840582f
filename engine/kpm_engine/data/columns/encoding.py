"""Turn columns into numbers, in a way that is learnt on the training rows and kept for new ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from kpm_engine.data.columns.levels import NO_LEVEL, TRUTH_VALUES, category_key, levels_of
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import decimal_marks, name_key
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.runtime.task import checkpoint

MAX_FEATURE = 1e50


class Feature(Struct, frozen=True, kw_only=True):
    """One column of the table. A text column becomes one or more indicator columns."""

    heading: str
    number: int
    unit: str = ""
    levels: tuple[str, ...] | None = None  # None for numbers
    fills: tuple[float, ...] = (0.0,)  # the training means, which stand in for a missing value
    words_are_gaps: bool = False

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
        return [f.name + f" (column {f.number})" * (uses[f.name] > 1) for f in self.features]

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
                values = np.full(
                    (len(feature.fills), len(rows)), 0.0 if table.is_sparse else np.nan
                )
            elif (unit := table.columns[index].unit) and feature.unit not in ("", unit):
                raise InputError(
                    f"{feature.name!r} is in {unit}, and was learnt in {feature.unit}."
                )
            else:
                values = self._read(feature, table, index, rows)
            x[start : start + len(values)] = np.where(
                np.isnan(values), np.c_[list(feature.fills)], values
            )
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

    def gaps(self, table: Table, columns: Sequence[int | None]) -> Mask:
        """Mark the rows with a missing value, or with a category that training did not see."""
        rows, found = np.arange(table.height), np.zeros(table.height, dtype=bool)
        for feature, index in zip(self.features, columns, strict=True):
            checkpoint()
            if index is not None:
                found |= np.isnan(self._read(feature, table, index, rows)[0])
            elif not table.is_sparse:
                found[:] = True
        return found

    def unseen_categories(self, table: Table, columns: Sequence[int | None]) -> list[Diagnostic]:
        """Name each column that has categories which training did not see."""
        found = []
        for feature, index in zip(self.features, columns, strict=True):
            if not feature.levels or index is None or self._is_indicator(feature, table, index):
                continue
            levels, known = (
                levels_of(table, index, category_key),
                set(map(category_key, feature.levels)),
            )
            unseen = [k for k, name in enumerate(levels.names) if category_key(name) not in known]
            if count := np.count_nonzero(np.isin(levels.codes, unseen)):
                message = (
                    f"In {count:,} of the {table.height:,} rows, {feature.name!r} has a category "
                    f"such as {levels.names[unseen[0]][:40]!r}, which counts as missing. "
                    f"Training saw {quoted_list(feature.levels, 4)}."
                )
                found.append(Diagnostic("unknown-categories", message))
        return found

    def _is_indicator(self, feature: Feature, table: Table, index: int) -> bool:
        is_titled = name_key(table.columns[index].heading) == name_key(feature.titles[0])
        return self.takes_indicators and bool(feature.levels) and is_titled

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

    def _read(self, feature: Feature, table: Table, index: int, rows: Indices) -> Array:
        names = None if self._is_indicator(feature, table, index) else feature.levels
        return _values(table, index, names, feature.words_are_gaps, rows)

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
    table: Table, index: int, is_text: bool, words_are_gaps: bool, rows: Indices
) -> Feature:
    column, names = table.columns[index], None
    if is_text:
        levels = levels_of(table, index, category_key)
        names = tuple(levels.names[c] for c in np.unique(levels.codes[rows]) if c != NO_LEVEL)
        check_shape(len(rows), len(names))
    values = _values(table, index, names, words_are_gaps, rows)
    known = values[:, ~np.isnan(values[0])]
    # Clipping keeps a constant column exactly constant.
    fills = (
        np.clip(known.mean(axis=1), known.min(axis=1), known.max(axis=1))
        if known.size
        else np.zeros(len(values))
    )
    return Feature(
        heading=column.heading,
        number=column.number,
        unit=column.unit,
        levels=names,
        fills=tuple(fills.tolist()),
        words_are_gaps=words_are_gaps,
    )


def missing_in(table: Table, index: int, is_text: bool, words_are_gaps: bool) -> Mask:
    if is_text:
        return levels_of(table, index, category_key).codes == NO_LEVEL
    return np.isnan(_numbers(table, index, words_are_gaps))


def _indicator_levels(count: int) -> range:
    """Return the levels that get an indicator column. Of two levels, the second is enough."""
    return range(count - 1, count) if count <= 2 else range(count)


def _values(
    table: Table, index: int, names: tuple[str, ...] | None, words_are_gaps: bool, rows: Indices
) -> Array:
    """Encode one column, with shape (encoded columns, rows) and NaN for missing values."""
    if names is None:
        return _numbers(table, index, words_are_gaps)[None, rows]
    levels, known = (
        levels_of(table, index, category_key),
        {category_key(name): k for k, name in enumerate(names)},
    )
    codes = np.array([*(known.get(category_key(n), NO_LEVEL) for n in levels.names), NO_LEVEL])
    codes = codes[levels.codes[rows]]
    return np.where(codes == NO_LEVEL, np.nan, codes == np.c_[_indicator_levels(len(names))])


def _numbers(table: Table, index: int, words_are_gaps: bool) -> Array:
    numbers = table.numbers(index)
    is_too_large = np.abs(numbers) > MAX_FEATURE
    if fault := table.columns[index].fault:
        raise InputError(f"The column {table.names[index]!r} cannot be used: {fault}.")
    column = table.columns[index]
    truths = [TRUTH_VALUES.get(word.strip().casefold()) for word in column.words]
    if column.codes is not None and None not in truths:
        numbers = np.where(column.codes.array < 0, numbers, np.array(truths)[column.codes.array])
        return np.where(is_too_large, np.nan, numbers)
    if words_are_gaps:
        return np.where(is_too_large, np.nan, numbers)
    if len(faults := np.flatnonzero(is_too_large | table.has_word(index, gaps_too=False))):
        row = int(faults[0])
        cell, place = table.texts(index, slice(row, row + 1))[0], table.place(row, index)
        if is_too_large[row]:
            raise InputError(f"{place}: {cell!r} is infinity, or beyond ±{MAX_FEATURE:g}.")
        if decimal_marks(cell) == ".,":
            raise InputError(
                f"{place}: the comma in {cell!r} may mark decimals or thousands. "
                "Say which the decimal mark is, with --decimal."
            )
        raise InputError(
            f"{place}: {cell[:40]!r} is not a number. Mend it, or say how to use the column, "
            "with --numeric (words count as missing), --text or --ignore."
        )
    return numbers


def _by_name(
    table: Table, features: Sequence[Feature], takes_indicators: bool
) -> Iterator[int | None]:
    exact, loose, numbers_by_name = defaultdict(list), defaultdict(list), defaultdict(list)
    for index, column in enumerate(table.columns):
        name = column.heading or f"column {column.number}"
        exact[name].append(index)
        loose[name_key(name)].append(index)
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
            has_several = len(found) > len(numbers)
            found = [index for index in found if table.columns[index].number == feature.number]
            if has_several and not found:
                raise InputError(f"Several columns are named {feature.heading!r}.")
        yield found[0] if found else None


def _label_in(table: Table, used: Sequence[int | None]) -> int | None:
    """Find a last column headed "label", as an export may have in place of the label's name."""
    last = len(table.columns) - 1
    return last if name_key(table.columns[last].heading) == "label" and last not in used else None
