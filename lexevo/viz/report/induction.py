"""The report of an induced grammar."""

from pathlib import Path
from typing import Any

import numpy as np

from lexevo.files.paths import FilePath, file_of
from lexevo.maxent.fitting.cross_validation import CrossValidation
from lexevo.maxent.fitting.weight_files import check_free
from lexevo.phonotactics.induction.result import Induction
from lexevo.viz.figures import drawing
from lexevo.viz.plots.scores import gains
from lexevo.viz.report.page import Page, Section, Table, Tile, picture

_COLUMNS = ["constraint", "segments", "exceptions", "weight", "gain", "observed", "expected"]
_READING = (
    "A word's score is the sum of the weights of its violations, and a higher score is less "
    "probable. The gain is what a constraint added to the log-likelihood when it was chosen. "
    "Observed counts its violations in the words, and expected those in as many words drawn from "
    "the finished grammar. # is the edge of a word."
)


def write_induction_report(
    result: Induction,
    path: FilePath,
    *,
    held_out: CrossValidation | None = None,
    overwrite: bool = False,
) -> Path:
    """Write one HTML page with the constraints of each tier, their exceptions and their gains."""
    check_free(path, overwrite=overwrite)
    (table,), sections = result.shown_tables(), []
    # Lines may then break between classes and between words, but not after a minus or in a word.
    table["constraint"] = table["constraint"].str.replace("][", "] [")
    table["constraint"] = table["constraint"].str.replace(r"(?<=[\[^,])-", "−", regex=True)
    table["exceptions"] = table["exceptions"].str.replace(r"(?<!,) ", "\xa0", regex=True)
    for tier, symbols in [*result.tiers.items(), ("", [])]:
        rows = table.loc[table["tier"] == tier, _COLUMNS].to_numpy().tolist()
        seen = f"These constraints see only {' '.join(symbols)}."
        about = [f"{seen} Together they gained {result.tier_gains[tier]:,.0f}."] if tier else []
        listed = Table([name.capitalize() for name in _COLUMNS], rows, text_columns=3)
        sections.append(Section(f"Tier {tier}" if tier else "All segments", [*about, listed]))
    search: list[Any] = [_READING, *result.notes]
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
            Tile(str(len(result.tiers)), "tier" if len(result.tiers) == 1 else "tiers"),
            Tile(f"{result.log_likelihood / result.observations:.2f}", "log-likelihood of a word"),
        ],
        sections=[Section("The search", search), *sections],
        about=f"Features: {Path(inventory.alphabet.name).name}. "
        f"max_constraints = {settings.max_constraints}, "
        f"min_gain = {settings.min_gain:g}, sigma = {settings.sigma:g}.",
        warnings=result.notes[:1] if result.stopped == "interrupted" else [],
    ).write(file_of(path))
