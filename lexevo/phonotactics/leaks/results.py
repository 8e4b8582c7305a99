"""What the Monte Carlo test gives back, and how it reads as text, HTML and JSON."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lexevo.files.writing import printable

if TYPE_CHECKING:
    from pandas import DataFrame

_FIGURES = ("n", "observed", "expected", "ratio", "low", "high", "p_lower", "p_upper")
_HEADINGS = ["", "n", "observed", "expected", "O/E", "95% of chance", "p lower", "p upper"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Violations among `n` pairs, against chance. `null` holds each shuffle's count (int64)."""

    n: int
    observed: int
    expected: float
    null: NDArray[np.int64]

    @property
    def ratio(self) -> float | None:
        """Observed over expected, or None where no pair could violate."""
        return self.observed / self.expected if self.expected else None

    @property
    def low(self) -> int:
        """The lower end of the null's central 95%."""
        return int(np.quantile(self.null, 0.025, method="inverted_cdf"))

    @property
    def high(self) -> int:
        """The upper end of the null's central 95%."""
        return int(np.quantile(self.null, 0.975, method="inverted_cdf"))

    @property
    def p_lower(self) -> float:
        """The chance of this few violations, or fewer."""
        return (int((self.null <= self.observed).sum()) + 1) / (self.null.size + 1)

    @property
    def p_upper(self) -> float:
        """The chance of this many violations, or more."""
        return (int((self.null >= self.observed).sum()) + 1) / (self.null.size + 1)

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        return {name: getattr(self, name) for name in _FIGURES}

    def to_frame(self) -> "DataFrame":
        """The figures, with a row for each test."""
        from pandas import DataFrame

        rows = self._rows()
        figures = [Comparison.to_dict(test) for _, test in rows]
        return DataFrame(figures, index=[label for label, _ in rows])

    def _rows(self) -> list[tuple[str, "Comparison"]]:
        return [("", self)]

    def _title(self) -> list[str]:
        return []

    def _notes(self) -> list[str]:
        return []

    def _table(self) -> list[list[str]]:
        return [_HEADINGS] + [
            [
                printable(label),
                f"{test.n:,}",
                f"{test.observed:,}",
                f"{test.expected:,.1f}",
                "-" if test.ratio is None else f"{test.ratio:.2f}",
                f"{test.low:,} to {test.high:,}",
                *(f"{p:.4f}" if p >= 0.00005 else f"{p:.0e}" for p in (test.p_lower, test.p_upper)),
            ]
            for label, test in self._rows()
        ]

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for label, *cells in table
        ]
        parts = (self._title(), lines, self._notes())
        return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        headings, *rows = self._table()
        body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in rows)
        table = f"<table><tr>{tagged('th', headings)}</tr>{body}</table>"
        return tagged("p", self._title()) + table + tagged("p", self._notes())


@dataclass(frozen=True, repr=False, eq=False)
class MonteCarloResult(Comparison):
    """The test of a whole list, with those of its `groups` and of sites `within` morphemes.

    `left_out` counts compounds by reason, and `violating` names those that violate. `classes`
    gives the list's segments in each class of a harmony or disharmony, and `neutral` the vowels
    that a tier of vowels skips.
    """

    source: str
    pattern: str
    seed: int
    by: str | None
    groups: dict[str, Comparison]
    within: Comparison | None
    left_out: dict[str, int]
    violating: list[str]
    classes: list[list[str]]
    neutral: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the null distributions and the violating words, ready for JSON."""
        return {
            "source": self.source,
            "pattern": self.pattern,
            "draws": self.null.size,
            "seed": self.seed,
            **super().to_dict(),
            "left_out": self.left_out,
            "classes": self.classes,
            "neutral": self.neutral,
            "by": self.by,
            "groups": {label: test.to_dict() for label, test in self.groups.items()},
            "within": self.within and self.within.to_dict(),
        }

    def _rows(self) -> list[tuple[str, Comparison]]:
        groups = [
            (f"{self.by} = {label or '(blank)'}", test) for label, test in self.groups.items()
        ]
        within = [("sites within morphemes", self.within)] if self.within else []
        return [("all compounds", self), *groups, *within]

    def _title(self) -> list[str]:
        return [f"{self.source}: {self.pattern}; {self.null.size:,} shuffles, seed {self.seed}"]

    def _notes(self) -> list[str]:
        notes = [f"Left out {count:,}: {reason}." for reason, count in self.left_out.items()]
        notes = notes or ["No compound was left out."]
        if self.classes:
            notes.append("Tier: " + " / ".join(" ".join(each) or "(none)" for each in self.classes))
        if self.neutral:
            notes.append("Neutral vowels: " + " ".join(self.neutral))
        notes += [
            f"No violation was possible in {label}."
            for label, test in self._rows()
            if test.ratio is None
        ]
        if not self.within:
            notes.append("A leak also needs the pattern within morphemes: give monomorphemes too.")
        return notes
