"""The report of `discover`, with the tables and figures that go beside it."""

import json
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

from lexevo.files.ledger import FolderTaken, Ledger, locked
from lexevo.files.reading import FilePath
from lexevo.files.writing import DRAFT, full_path
from lexevo.languages.lists import language_file
from lexevo.phonology.notation import EVERYTHING
from lexevo.phonotactics.leaks.discovery import EXCESS, ConstraintTest, Discovery
from lexevo.phonotactics.leaks.results import count_text, deficit_text, p_text, ratio_texts
from lexevo.viz import figures
from lexevo.viz.descriptions.notation import NOTATION, breakable
from lexevo.viz.descriptions.phrases import UNBROKEN_DASH
from lexevo.viz.masking import masked
from lexevo.viz.plots.leaks import leak_intervals, leak_scatter
from lexevo.viz.report.folders import table_content, write_together
from lexevo.viz.report.page import Page, Section, Table, Tile, picture
from lexevo.viz.report.paths import without_folders

FILES = (
    "report.html",
    "constraints.csv",
    "grammar.tsv",
    "result.json",
    "leaks.pdf",
    "language.toml",
)
_LEDGER = "discovery"
_INTRODUCTION = (
    "Martin (2011), “Grammars leak”, found that sequences which are banned within morphemes are "
    "also rarer than chance where two morphemes meet. This report looks for such leaks in {unit}. "
    "It takes a grammar of the monomorphemes, which is a set of weighted constraints, and counts "
    "how often each constraint is violated at the boundary. Chance is found by joining the same "
    "first and second members at random."
)
_READING = (
    "O/E is the number of violations observed, over the number expected if left and right halves "
    "were joined at random. A constraint leaks if morphemes violate it less often than chance, and "
    "so does the boundary. Constraints overlap, so several may describe one restriction."
)
_TILES = {
    "slope": "The share of the grammar's penalty that acts at the boundary. At 0 nothing leaks.",
    "leaks": "These are obeyed both within morphemes and at the boundary.",
    "contrary": "The boundary departs from chance in the opposite way to the grammar.",
}
_SLOPE = (
    "The slope says how much of the stem grammar's penalty acts at the boundary: 0 is no leak, and "
    "1 is a boundary that makes no difference. A slope above 0 is what a leak predicts. It does "
    "not show the cause, since what makes a sequence hard to say may act on both lists."
)


def check_folder(folder: FilePath, *, overwrite: bool) -> None:
    """Refuse, before any work, a folder in which saving would lose something."""
    path = full_path(folder)
    if path.exists() and not path.is_dir():
        raise FolderTaken(f"{folder} is a file. Give a folder for the report.")
    ledger = Ledger(path, _LEDGER)
    ledger.require_free(FILES)
    interrupted = any(path.glob(DRAFT)) and "report.html" not in ledger.names()
    if ledger.names() and not (overwrite or interrupted):
        raise FolderTaken(f"{folder} holds a report already. Choose another, or give --overwrite.")


def save_discovery(result: Discovery, folder: FilePath, *, overwrite: bool = False) -> Path:
    """Write the report, its table, its figure and the grammar, and return the report's path.

    Where the lists were files, `language.toml` makes a language of them and the grammar.

    Args:
        result: What `discover` gave.
        folder: The folder to write in.
        overwrite: Replace an earlier report, but never a file that anything else wrote or changed.
    """
    path = full_path(folder)
    with figures.drawing(), locked(path):
        check_folder(folder, overwrite=overwrite)
        write_together(ledger := Ledger(path, _LEDGER), _contents(result, path), FILES)
        ledger.tidy()
    return Path(folder).expanduser() / "report.html"


def _contents(result: Discovery, folder: Path) -> dict[str, bytes]:
    tables = {"constraints.csv": result.to_frame(), "grammar.tsv": result.grammar.to_frame()}
    contents = {name: table_content(table, name) for name, table in tables.items()}
    if result.language_keys:
        contents["language.toml"] = language_file(result.language_keys, "grammar.tsv", folder)
    figures.draw(leak_scatter, result, size=(6.4, 4.8)).savefig(pdf := BytesIO(), format="pdf")
    return contents | {
        "result.json": json.dumps(result.to_dict(), ensure_ascii=False, indent=1).encode(),
        "leaks.pdf": pdf.getvalue(),
        "report.html": _page(result).html(),
    }


def _page(result: Discovery) -> Page:
    numbered = list(enumerate(result.constraints, 1))
    found = [(number, each) for number, each in numbered if each.verdict]
    others = [(number, each) for number, each in numbered if not each.verdict]
    scatter = (
        "Each constraint within morphemes and at the boundary, with 95% intervals. Without a leak "
        "the marks would lie on the level line. Numbers are those of the tables, and figures "
        "beyond an axis are drawn at its end."
    )
    strongest = "The constraints with the strongest evidence at the boundary, with 95% intervals."
    constraints: list[Any] = [_READING, NOTATION, picture(strongest, leak_intervals, result)]
    constraints += _tables(found, "") if found else ["No single constraint departs from chance."]
    constraints += _tables(others, f"The other {len(others)} constraints") if others else []
    left_out: list[Any] = ["Every row was read."] * (not result.left_out)
    left_out += [masked(without_folders(note)) for note in result.notes]
    if result.untested:
        folded = f"Constraints that could not be tested: {len(result.untested)}"
        rows = [[breakable(name), why] for name, why in result.untested.items()]
        left_out.append(Table(["Constraint", "Reason"], rows, folded=folded, text_columns=2))
    contrary = sum(each.verdict == EXCESS for each in result.constraints)
    slope, *findings = result.summary()
    return Page(
        kind="discovery",
        title=f"What leaks in {Path(result.source).name}",
        lead=" ".join([slope, *findings[:-1]]),
        about=f"{result.n:,} {result.unit} from {Path(result.source).name}, and "
        f"{result.n_monomorphemes:,} monomorphemes from {Path(result.monomorphemes).name}.",
        tiles=[
            Tile(f"{result.slope:.3f}", "leak slope", _TILES["slope"]),
            Tile(str(len(result.constraints)), "constraints tested"),
            Tile(str(len(result.leaks)), "found to leak", _TILES["leaks"]),
            Tile(str(contrary), "contrary", _TILES["contrary"]),
        ],
        introduction=[_INTRODUCTION.format(unit=result.unit)],
        sections=[
            Section("The leak", [picture(scatter, leak_scatter, result), _SLOPE, findings[-1]]),
            Section("Constraints", constraints),
            Section("Method", _method(result)),
            Section("What was left out", left_out),
        ],
    )


def _tables(tests: list[tuple[int, ConstraintTest]], folded: str) -> list[Table]:
    def with_interval(texts: list[str]) -> str:
        return "{} ({})".format(*texts).replace(" to ", UNBROKEN_DASH) if texts[0] != "-" else "-"

    figure_rows, word_rows = [], []
    for number, each in tests:
        name = f"{number}. {breakable(str(each.constraint))}"
        figure_rows.append(
            [
                name,
                each.verdict or "not shown",
                f"{each.weight:.2f}",
                with_interval(ratio_texts(each.within)),
                f"{count_text(each.boundary.observed)} / {each.boundary.expected:,.1f}",
                with_interval(ratio_texts(each.boundary)),
                p_text(each.p_contrary if each.verdict == EXCESS else each.p_adjusted),
                deficit_text(each.boundary.detectable_deficit),
            ]
        )
        tier = "" if each.constraint.tier == EVERYTHING else f" on {each.constraint.tier}"
        examples = [
            masked(", ".join(words)) or "none" for words in (each.examples, each.examples_within)
        ]
        word_rows.append([f"{number}.", each.segments + tier, *examples])
    headings = [
        "Constraint", "Finding", "Weight", "O/E within", "Observed / expected", "O/E at boundary",
        "Adjusted p", "Detectable",
    ]  # fmt: skip
    caption = (
        "In parentheses are 95% intervals, which are not adjusted for the number of constraints. "
        "Detectable is the smallest deficit that the constraint, tested alone, would show 4 times "
        "in 5. The p of a contrary constraint is for an excess."
    )
    described = ["No.", "Segments", "Violations at the boundary", "Violations within morphemes"]
    return [
        Table(headings, figure_rows, caption, folded, text_columns=2),
        Table(
            described,
            word_rows,
            "Each pair of brackets lists the segments of one class.",
            folded and "Their segments",
            4,
        ),
    ]


def _method(result: Discovery) -> list[str]:
    origin = (
        f"was induced from {result.n_monomorphemes:,} monomorphemes, without sight of any boundary"
        if result.induced
        else "was given"
    )
    strata = f" within each group of {result.by}" if result.by else ""
    return [
        f"A MaxEnt grammar of {len(result.grammar.constraints)} constraints {origin}. Of these, "
        f"{len(result.constraints)} could be tested at the boundaries of {result.n:,} "
        f"{result.unit}. First members stayed in place, and second members were shuffled{strata} "
        f"{result.draws:,} times (seed {result.seed}), with the same shuffles for all constraints. "
        "Each test is one-tailed, and the family-wise error was held at 5% by Westfall and Young's "
        "step-down on the greatest standardised deficit. Contrary results were tested as a family "
        "of their own, also at 5%.",
        "The slope β is that of a Poisson regression in which the expected number of pairs with "
        "halves x and y is u(x)·v(y)·exp(−β·s(x, y)), where s is the grammar's penalty and u and v "
        f"keep both margins. Its standard error is {result.fit.standard_error:.4f}, or "
        f"{result.fit.robust_error:.4f} when clustered by first and by second member, as all "
        "intervals at the boundary are. Its p is that of the total penalty under the same "
        "shuffles. The weights are taken as known. Intervals within morphemes are clustered by "
        "word, and lean low for constraints that were chosen from those words. "
        f"The analysis was made with lexevo {version('lexevo')}.",
    ]
