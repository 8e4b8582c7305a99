"""What the Monte Carlo test gives back, and how it reads as text, HTML and JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from lexevo.files.writing import printable
from lexevo.phonotactics.leaks.comparisons import (
    GroupDifference,
    Ratio,
    Shuffled,
    adjusted_by_holm,
    group_difference,
)

if TYPE_CHECKING:
    from pandas import DataFrame

_HEADINGS = [
    "", "n", "observed", "expected", "95% of chance", "O/E", "95% interval", "p lower", "p upper",
    "detectable",
]  # fmt: skip
_DETECTABLE = "Detectable is the smallest deficit that a row would show 4 times in 5."


def p_text(p: float) -> str:
    return f"{p:.4f}" if p >= 0.00005 else f"{p:.0e}"


def count_text(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def ratio_texts(test: Ratio) -> list[str]:
    """O/E and its interval."""
    if test.ratio is None:
        return ["-", "-"]
    return [f"{test.ratio:.2f}", f"{test.ratio_low:.2f} to {test.ratio_high:.2f}"]


def deficit_text(deficit: float | None) -> str:
    return "none" if deficit is None else f"{deficit:.0%}" if deficit >= 0.01 else f"{deficit:.1%}"


def aligned(table: list[list[str]]) -> list[str]:
    """The lines of a table whose first column holds labels, and the others figures."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for label, *cells in table
    ]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Shuffled):
    """Violations among `n` pairs, against chance. `null` holds each shuffle's count."""

    def to_frame(self) -> "DataFrame":
        """The figures, with a row for each test."""
        from pandas import DataFrame

        rows = self._rows()
        figures = [Shuffled.to_dict(test) for _, test in rows]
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
                count_text(test.observed),
                f"{test.expected:,.1f}",
                f"{count_text(test.low)} to {count_text(test.high)}",
                *ratio_texts(test),
                *map(p_text, (test.p_lower, test.p_upper)),
                deficit_text(test.detectable_deficit),
            ]
            for label, test in self._rows()
        ]

    def __repr__(self) -> str:
        parts = (self._title(), aligned(self._table()), self._notes())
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
    weights: str | None = None
    unit: str = "compounds"

    @property
    def group_difference(self) -> GroupDifference | None:
        """A test of whether the groups differ in O/E, or None without two that are large enough."""
        return group_difference(self.groups)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the null distributions and the violating words, ready for JSON."""
        difference = self.group_difference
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
            "group_difference": difference and difference._asdict(),
            "weights": self.weights,
            "within": self.within and self.within.to_dict(),
        }

    def _rows(self) -> list[tuple[str, Comparison]]:
        groups = [
            (f"{self.by} = {label or '(blank)'}", test) for label, test in self.groups.items()
        ]
        within = [("sites within morphemes", self.within)] if self.within else []
        return [(f"all {self.unit}", self), *groups, *within]

    def _title(self) -> list[str]:
        shuffles = f"{self.null.size:,} shuffles" + (f" within {self.by}" if self.by else "")
        weighted = f", weighted by {self.weights}" if self.weights else ""
        return [f"{self.source}: {self.pattern}{weighted}; {shuffles}, seed {self.seed}"]

    def _findings(self) -> list[str]:
        findings = [_DETECTABLE]
        if self.detectable_deficit is None:
            findings.append("The list is too small to show any deficit, or the shuffles too few.")
        elif self.p_lower > 0.05:
            findings.append(
                "No deficit was found. That is little evidence against one of under "
                f"{deficit_text(self.detectable_deficit)}."
            )
        if test := self.group_difference:
            small = len(self.groups) - len(test.groups)
            findings.append(
                f"Do the groups differ in O/E? χ²({test.df}) = {test.chi_square:.1f}, "
                f"p = {p_text(test.p)}" + (f", without {small:,} too small." if small else ".")
            )
        elif self.groups:
            findings.append("The groups are too few or too small to test whether they differ.")
        return findings

    def _notes(self) -> list[str]:
        # The notes name the rows that could not be read, together with their symbols.
        unnoted = [pair for pair in self.left_out.items() if pair[0] not in "".join(self.notes)]
        notes = [f"Left out {count:,}: {reason}." for reason, count in unnoted]
        notes = notes if self.left_out else ["No compound was left out."]
        notes = self._findings() + notes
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

    @property
    def p_adjusted(self) -> dict[str, float]:
        """Each pattern's `p_lower`, corrected for the number of patterns by Holm's method."""
        adjusted = adjusted_by_holm([result.p_lower for result in self.values()])
        return dict(zip(self, adjusted, strict=True))

    def to_dict(self) -> dict[str, Any]:
        """Each test under `patterns`, in order, and `p_adjusted`, ready for JSON."""
        tests = [result.to_dict() for result in self.values()]
        return {"patterns": tests, "p_adjusted": self.p_adjusted}

    def to_frame(self) -> "DataFrame":
        """The figures, with a row for each test of each pattern."""
        from pandas import concat

        frames = {pattern: result.to_frame() for pattern, result in self.items()}
        for pattern, p in self.p_adjusted.items():
            frames[pattern].loc[frames[pattern].index[0], "p_adjusted"] = p
        return concat(frames)

    def _corrections(self) -> list[str]:
        lines = [printable(f"{p_text(p)}  {name}") for name, p in self.p_adjusted.items()]
        return [f"p lower, corrected for {len(self)} patterns by Holm's method:", *lines]

    def __repr__(self) -> str:
        return "\n\n\n".join([*map(repr, self.values()), "\n".join(self._corrections())])

    def _repr_html_(self) -> str:
        corrections = "<br>".join(map(escape, self._corrections()))
        return "".join(each._repr_html_() for each in self.values()) + f"<p>{corrections}</p>"
