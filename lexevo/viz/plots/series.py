"""A table cut into conditions, each with a colour and a line in the key."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from lexevo.experiments.statistics.tables import each_condition, is_ordered
from lexevo.viz import look
from lexevo.viz.plots.references import Entries


class Series:
    def __init__(self, table: pd.DataFrame, by: Sequence[str]) -> None:
        self._by = by
        self._parts = list(each_condition(table, by))
        ordered = len(by) == 1 and is_ordered(table[by[0]])
        self._colors = look.colors(len(self._parts), ordered=ordered)

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, str]]:
        return zip((rows for _, rows in self._parts), self._colors, strict=True)

    def symbol(self, **style: Any) -> Line2D:
        """A sample for the key, of a mark that every condition has."""
        return Line2D([], [], color=look.MUTED if self._by else self._colors[0], **style)

    def legend(self, ax: Axes, others: Entries) -> None:
        entries: Entries = []
        columns = [look.labels(values[key] for values, _ in self._parts) for key in self._by]
        for place in look.spaced(len(self), look.MAX_LEGEND) if self._by else ():
            name = ", ".join(column[place] for column in columns)
            entries.append((Line2D([], [], color=self._colors[place], linewidth=3), name))
        look.legend(ax, entries + others, ", ".join(look.labels(self._by)) or None)
