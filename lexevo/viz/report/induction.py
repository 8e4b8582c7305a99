"""The report of an induced grammar."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lexevo.files.paths import FilePath, file_of
from lexevo.files.writing import check_free
from lexevo.maxent.fitting.cross_validation import CrossValidation
from lexevo.phonology.wordlists import WordList
from lexevo.phonotactics.induction.result import Induction
from lexevo.viz.descriptions.notation import NOTATION, breakable
from lexevo.viz.figures import drawing
from lexevo.viz.masking import masked
from lexevo.viz.plots.scores import gains
from lexevo.viz.report.page import Page, Section, Table, Tile, picture
from lexevo.viz.report.paths import without_folders

_COLUMNS = ["constraint", "segments", "exceptions", "weight", "gain", "observed", "expected"]
_READING = (
    "A word's score is the sum of the weights of its violations, and a higher score is less "
    "probable. The gain is what a constraint added to the log-likelihood when it was chosen. "
    "Observed counts its violations in the words, and expected those in as many words drawn from "
    "the finished grammar. Segments spells out each class, and exceptions are words of the list "
    "that violate the constraint."
)
_INTRODUCTION = (
    "This is a MaxEnt grammar of a word list, found by a search in the manner of Hayes and Wilson "
    "(2008). The grammar is a set of weighted constraints against sequences that the words have "
    "less often than they otherwise would. They were chosen one at a time, each for how much more "
    "probable it made the words."
)


def write_induction_report(
    result: Induction,
    path: FilePath,
    *,
    held_out: CrossValidation | None = None,
    overwrite: bool = False,
) -> Path:
    """Write one HTML page with the constraints of each tier, their exceptions and their gains.

    Args:
        result: What `induce` gave.
        path: The file to write.
        held_out: What `cross_validate` gave for it, to be shown too.
        overwrite: Replace that file if it exists.
    """
    check_free(path, overwrite=overwrite)
    (table,), sections = result.shown_tables(), []
    table["constraint"] = table["constraint"].map(breakable)
    # Lines may then break between words, but not in a word.
    exceptions = _masked_exceptions(table["exceptions"], result.data.words.source)
    table["exceptions"] = exceptions.str.replace(r"(?<!,) ", "\xa0", regex=True)
    for tier, symbols in [*result.tiers.items(), ("", [])]:
        rows = table.loc[table["tier"] == tier, _COLUMNS].to_numpy().tolist()
        seen = f"These constraints see only {' '.join(symbols)}."
        about = [f"{seen} Together they gained {result.tier_gains[tier]:,.0f}."] if tier else []
        listed = Table([name.capitalize() for name in _COLUMNS], rows, text_columns=3)
        sections.append(Section(f"Tier {tier}" if tier else "All segments", [*about, listed]))
    search: list[Any] = [_READING, NOTATION, *(masked(without_folders(n)) for n in result.notes)]
    if np.isfinite(result.gains).any():
        with drawing():
            search.append(picture("The gain of each constraint when it was chosen.", gains, result))
    if held_out:
        cells = held_out.table.map(lambda value: "" if np.isnan(value) else f"{value:,.3f}")
        headings = [
            "Model",
            "Log-likelihood",
            "For a word",
            "The grammar's advantage",
            "95%: from",
            "to",
        ]
        caption = f"Held-out words, in {held_out.folds} folds with seed {held_out.seed}."
        search.append(Table(headings, cells.reset_index().to_numpy().tolist(), caption))
    settings, inventory = result.settings, result.data.words.inventory
    return Page(
        kind="induced grammar",
        title="Phonotactic constraints",
        lead=f"Induced from {result.observations:,.10g} words, "
        f"over {len(inventory.symbols)} segments.",
        tiles=[
            Tile(str(len(table)), "constraints"),
            Tile(str((result.data.observed == 0).sum()), "without exceptions"),
            Tile(
                str(len(result.tiers)),
                "tier" if len(result.tiers) == 1 else "tiers",
                "A tier is a set of segments that affect each other at a distance.",
            ),
            Tile(
                f"{result.log_likelihood / result.observations:.2f}",
                "log-likelihood of a word",
                "The mean logarithm of a word's probability. Nearer to 0 is a better fit.",
            ),
        ],
        sections=[Section("The search", search), *sections],
        about=f"Features: {Path(inventory.alphabet.name).name}. "
        f"max_constraints = {settings.max_constraints}, "
        f"min_gain = {settings.min_gain:g}, sigma = {settings.sigma:g}.",
        introduction=[_INTRODUCTION],
        warnings=result.notes[:1] if result.stopped == "interrupted" else [],
    ).write(file_of(path))


def _masked_exceptions(exceptions: pd.Series, words: WordList) -> pd.Series:
    """Exceptions are transcriptions. That of an offensive word gives way to its masked spelling."""
    lists = exceptions.str.split(", ")
    shown = set(lists.explode())
    hidden = {
        segments: masked(spelling)
        for spelling, segments in zip(words.words, words.transcriptions, strict=True)
        if segments in shown and masked(spelling) != spelling
    }
    return lists.map(lambda own: ", ".join(hidden.get(each, each) for each in own))
