"""What the Monte Carlo test gives back, and how it reads as text, HTML and JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lexevo.files.writing import printable

if TYPE_CHECKING:
    from pandas import DataFrame

_FIGURES = ("n", "observed", "expected", "ratio", "low", "high", "p_lower", "p_upper")
_HEADINGS = ["", "n", "observed", "expected", "O/E", "95% of chance", "p lower", "p upper"]
_UNCORRECTED = "The p-values are not corrected for the number of patterns."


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
    gives the lists' segments in each of the pattern's classes, which `class_names` names, and
    `neutral` the vowels that a tier of vowels skips. `normalised` maps symbols to how they were
    read, and `notes` says all else that a reader should check.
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
    class_names: list[str] = field(default_factory=list)
    normalised: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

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
            "class_names": self.class_names,
            "neutral": self.neutral,
            "normalised": self.normalised,
            "notes": self.notes,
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
        # The notes name the rows that could not be read, together with their symbols.
        unnoted = [pair for pair in self.left_out.items() if pair[0] not in "".join(self.notes)]
        notes = [f"Left out {count:,}: {reason}." for reason, count in unnoted]
        notes = notes if self.left_out else ["No compound was left out."]
        notes += [
            f"Class {name}: {' '.join(members) or '(none)'}"
            for name, members in dict(zip(self.class_names, self.classes, strict=False)).items()
        ]
        if self.neutral:
            notes.append("Neutral vowels: " + " ".join(self.neutral))
        notes += self.notes
        notes += [
            f"No violation was possible in {label}."
            for label, test in self._rows()
            if test.ratio is None
        ]
        if not self.within:
            notes.append("A leak also needs the pattern within morphemes: give monomorphemes too.")
        return notes


@dataclass(frozen=True, repr=False, eq=False)
class MonteCarloResults(Mapping[str, MonteCarloResult]):
    """The tests of several patterns, by pattern. Each is what that pattern would give alone."""

    results: dict[str, MonteCarloResult]

    def __getitem__(self, pattern: str) -> MonteCarloResult:
        return self.results[pattern]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def to_dict(self) -> dict[str, Any]:
        """Each test under `patterns`, in order, ready for JSON."""
        return {"patterns": [result.to_dict() for result in self.values()]}

    def to_frame(self) -> "DataFrame":
        """The figures, with a row for each test of each pattern."""
        from pandas import concat

        return concat({pattern: result.to_frame() for pattern, result in self.items()})

    def __repr__(self) -> str:
        return "\n\n\n".join([*map(repr, self.values()), _UNCORRECTED])

    def _repr_html_(self) -> str:
        return "".join(each._repr_html_() for each in self.values()) + f"<p>{_UNCORRECTED}</p>"
