"""Scoring a list of test words, and judging the scores against its ratings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, column_key, is_number
from lexevo.maxent.fitting.weight_files import write_table
from lexevo.phonology.notation import Constraint
from lexevo.phonotactics.grammar import WordGrammar, read_grammar
from lexevo.phonotactics.words import EncodedWords, Words, encode_words

_PLAIN_NUMBER = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d+)?)?")
_MISSING = {"", "na", "n/a", "nan"}
_MEASURES = {
    "spearman": "Spearman's ρ of −h and the rating",
    "pearson": "Pearson's r of −h and the rating",
    "pearson_maxent": "Pearson's r of e^(−h/T) and the rating, at the best T = {temperature:.3g}",
    "auc": "Area under the ROC curve, {good} against the rest",
}


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """`table` has a row for each word, with its score and the other columns of its file.

    With `ratings`, `agreement` has a row for each measure, with its 95% interval. `temperature` is
    the best T for numbers, and `good` is the label of the well-formed words for labels.
    """

    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    ratings: pd.Series | None = None
    agreement: pd.DataFrame | None = None
    temperature: float | None = None
    good: str | None = None

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write the table: with commas if the file is named .csv, and otherwise with tabs.

        Args:
            path: The file to write.
            overwrite: Replace that file if it exists.
        """
        write_table(self.table, path, overwrite=overwrite)

    def summary(self) -> list[str]:
        if self.agreement is None or self.ratings is None:
            return list(self.notes)
        lines = list(self.notes)
        for measure, value, low, high, words in self.agreement.itertuples(index=False):
            against = f"  against {measure.removeprefix('auc_')}"
            name = _MEASURES[measure].format(**vars(self)) if measure in _MEASURES else against
            lines.append(f"{name}: {value:.4f} (95%: {low:.4f} to {high:.4f}; {words:,} words)")
        unrated = len(self.table) - len(self.ratings)
        return lines + [
            f"Words without a rating or a score are left out of these: {unrated:,}."
        ] * (unrated > 0)

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *self.summary()])

    def _repr_html_(self) -> str:
        tables = (self.table, self.agreement)
        return "".join(
            each.to_html(index=False, max_rows=60) for each in tables if each is not None
        )


def score(
    grammar: WordGrammar | FilePath | Mapping[str | Constraint, float],
    words: Words,
    *,
    features: Any = None,
    tiers: FilePath | Mapping[str, str] | None = None,
    max_length: int | None = None,
    ratings: str | int | None = None,
    good: str | None = None,
    explain: bool = False,
    **reading: Any,
) -> Scores:
    """Score words under a grammar, and compare the scores with ratings.

    Args:
        grammar: A grammar, its file, or a mapping from constraints to weights.
        words: A file, whose other columns are kept, or a list of words.
        features: A feature table, `"ipa"` or `"arpabet"`. A file or a mapping needs it.
        tiers: A projections file, for a grammar file whose tiers go by a name.
        max_length: The length of the longest possible word, to give a grammar file probabilities.
        ratings: The name of a column, or its number from 1. Numbers give correlations, and labels
            the area under the ROC curve.
        good: The label of the well-formed words, unless it is a usual one such as `legal`.
        explain: Add the column `violations`, which lists what makes up each score.
        **reading: `orthography`, `dictionary` and the other options of `read_words`.

    >>> score({"*[-syl][-syl]": 3}, "wugs.csv", features="ipa", ratings="status").agreement
    """
    if not isinstance(grammar, WordGrammar):
        if features is None:
            raise InputError("A grammar file needs features: a feature table, ipa or arpabet.")
        grammar = read_grammar(
            grammar,
            features=features,
            tiers=tiers,
            max_length=max_length,
            define=reading.pop("define", None),
        )
    elif not (features is tiers is max_length is None):
        raise InputError("A grammar has its own features, tiers and max_length. Leave those out.")
    listed = encode_words(words, grammar.inventory, counted=False, **reading)
    table = _with_columns_of(listed, grammar.score(listed, explain=explain))
    if ratings is None:
        if good is not None:
            raise InputError("good names a label, so it needs the column of ratings.")
        return Scores(table, listed.notes)
    from lexevo.phonotactics.ratings import (
        areas,
        correlations,
        good_label,
    )  # SciPy is slow to load.

    cells = _column(listed, ratings)
    cells = cells[~cells.str.casefold().isin(_MISSING)]
    scores = table["score"][cells.index].to_numpy()
    if good is None and 2 * sum(map(is_number, cells)) >= len(cells) and set(cells) != {"0", "1"}:
        sheet, positions = listed.source.origin.table.sheet, listed.source.origin.table.positions
        values = [sheet.number(positions[row], cell) for row, cell in cells.items()]
        numbers = pd.Series(values, cells.index, name=cells.name)
        return Scores(table, listed.notes, numbers, *correlations(scores, numbers.to_numpy()))
    good = good_label(cells.tolist(), good)
    return Scores(table, listed.notes, cells, areas(scores, cells.tolist(), good), good=good)


def _with_columns_of(words: EncodedWords, scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of the input, even one that could not be transcribed.

    `word` has the word as it was written, and `segments` follows unless it would say the same.
    """
    source, given = words.source, words.source.origin.table
    table = scores.set_axis(source.rows).reindex(range(len(given)))
    columns = {header: list(given.cells[key]) for key, header in given.headers.items()}
    named = (name for name, cells in source.columns.items() if list(cells) == list(source.words))
    if (name := next(named, None)) is not None and columns[name] != words.words:
        table = table.rename(columns={"word": "segments"})
        table.insert(0, "word", columns.pop(name))
    if len(source) < len(given):
        columns["problem"] = list(source.transcribed_table()["problem"])
    for name, cells in columns.items():
        if cells != words.words:
            column = pd.Series(cells, dtype=object)
            if any(cells) and all(map(_PLAIN_NUMBER.fullmatch, set(cells))):
                column = pd.to_numeric(column)
            while column_key(name) in map(column_key, table):
                name += "_in_file"
            table[name] = column
    return table


def _column(words: EncodedWords, wanted: str | int) -> pd.Series:
    columns = words.source.columns
    by_key = {column_key(name): name for name in columns}
    numbered = {str(number): name for number, name in enumerate(columns, 1)}
    if (name := by_key.get(column_key(wanted)) or numbered.get(str(wanted))) is None:
        raise unknown("column of ratings", wanted, columns)
    return pd.Series(list(columns[name]), words.source.rows, name=name, dtype=object)
