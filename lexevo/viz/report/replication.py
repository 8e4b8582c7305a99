"""The replication's report, with its figures."""

import base64
import io
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from lexevo.errors import InputError
from lexevo.experiments.commands import shell_line
from lexevo.experiments.replication import evolution, learning
from lexevo.experiments.replication.claims import CONFIDENCE, Claim, Verdict, decimal
from lexevo.experiments.replication.whole import DEFAULT_SEED, Replication, replicate
from lexevo.files.ledger import Ledger, locked
from lexevo.files.reading import FilePath
from lexevo.files.writing import check_free, full_path, spreadsheet_text
from lexevo.languages.loading import load_language
from lexevo.phonology.wordlists import Table as WordList
from lexevo.seeds import resolve_seed
from lexevo.viz import look, plots
from lexevo.viz.descriptions.languages import describe_language, terms_of
from lexevo.viz.descriptions.measures import describe_measure
from lexevo.viz.figures import Plot, draw, drawing
from lexevo.viz.report.folders import write_together
from lexevo.viz.report.grammars import constraint_table
from lexevo.viz.report.page import Command, Page, Picture, Section, Table, Tile, picture
from lexevo.viz.report.paths import FileNames

_FIGURES = {
    "Figure 6": ["figure-6"],
    "Footnote 11": ["footnote-11"],
    "Lexical coinage": ["lexical-coinage"],
    "Figures 3 and 5": ["figures-3-and-5"],
    "Figure 4": ["figure-4"],
    "Figures 1 and 2": ["figure-1", "figure-2"],
    "Turkish": ["turkish"],
}
_PART_OF_LIST = {"navajo": "Figures 1 and 2", "turkish": "Turkish"}
_FORMATS = ("png", "pdf")
_HEADINGS = ["Claim", "Paper", "Ours", "Uncertainty", "Verdict"]
_RUNS = f"{evolution.RUNS} runs"
_LEARNED = f"Ours are means of {learning.RUNS:,} runs, and the paper's of {learning.PAPER_RUNS}."
_NOTES = {
    "Worked score": "The example that follows equation 4.",
    "Table 4": f"Structure-sensitive constraints only. {_LEARNED}",
    "Table 5": f"Structure-blind constraints only. {_LEARNED}",
    "Table 6": f"All six constraints. {_LEARNED}",
    "Three learners": (
        "Equation 7 as printed cannot move a weight from zero. sga-printed repairs that, and "
        "decays every weight as the text describes. sga, used for the tables and runs here, decays "
        "only the weights that a word moves. That rule was inferred from the paper's tables, so "
        "their agreement is no independent test of it, and the author's code has not been seen. "
        "optimum is the exact maximum of equation 6 with σ = 1. Footnote 7 says that the leak "
        "does not depend on the algorithm: its direction is checked here, and its size differs."
    ),
    "Figure 6": (
        f"One speaker, with {_RUNS} for each condition. The paper prints no numbers for this "
        "figure, so the checks are of what its text says."
    ),
    "Footnote 11": (
        "The share of geminates among compounds from generation 1,000 to 10,000. The paper has one "
        f"run. Ours is the mean over {_RUNS}: those of Figure 6, continued."
    ),
    "Lexical coinage": (
        "New compounds follow the current lexicon, not a fixed chance. Either class can then "
        "die out. Geminates usually do, but drift carries some runs to all geminates instead."
    ),
    "Figures 3 and 5": (
        "The data differ from the paper's. Its CELEX and Sepp lists are not open, and ours was "
        "derived by rule from WordNet 3.0 and CMUdict, with no check by a speaker. It includes "
        "spaced compounds, as Sepp's does, so this one test stands for both figures."
    ),
    "Figure 4": "The same list by spelling. The paper finds the deficit in solid compounds alone.",
    "Figures 1 and 2": (
        "Navajo, on your list: compounds with one sibilant in each member, in adjacent syllables. "
        "The paper's came from Young and Morgan's dictionary."
    ),
    "Turkish": (
        "Backness harmony across the boundary, on your list. The claim is from the poster, which "
        "gives no definition and no figures."
    ),
}
_INTRODUCTION = (
    "Martin (2011) argues that a ban which holds within morphemes leaks into compounds, because "
    "learners weigh constraints that cannot see morpheme boundaries. This report computes the "
    "paper's tables, simulations and tests of real compounds again, and sets each result beside "
    "the printed one. The sections are named after the paper's tables and figures."
)
_RULES = (
    f"A number replicates if the paper's is within ± of ours: the {CONFIDENCE:.0%} range of their "
    "difference, from the scatter of our runs, the paper's number of runs and its rounding. A "
    "deficit replicates if the count is below the central 95% of shuffles. If not, it is "
    "inconclusive while the count still fits a deficit of the paper's size. The checks are not "
    "independent: a table's scores and probabilities follow from its weights."
)


def reproduce(
    out: FilePath | None = None,
    *,
    navajo: WordList | None = None,
    turkish: WordList | None = None,
    seed: int = DEFAULT_SEED,
    overwrite: bool = False,
) -> Replication:
    """Compute the results of Martin (2011), and judge each against the printed one.

    Args:
        out: A folder for report.html, claims.csv, and each figure as PNG and PDF.
        navajo: A list of Navajo compounds, as `montecarlo` takes it, for Figures 1 and 2.
        turkish: A list of Turkish compounds, for the claim of Martin's poster.
        seed: The seed of all runs and shuffles.
        overwrite: Replace an earlier replication in that folder.

    >>> reproduce("results/replication").to_frame()
    """
    seed, lists = resolve_seed(seed), {"navajo": navajo, "turkish": turkish}
    if out is not None:
        out = full_path(out)
        if out.is_file() or (out / "run.json").exists():
            raise InputError(f"{out} is a file, or holds a run's results. Choose another folder.")
        _checked_ledger(out, lists, overwrite=overwrite)
    replication = replicate(navajo=navajo, turkish=turkish, seed=seed)
    if out is not None:
        with locked(out):
            # Another command may have written here in the meantime.
            ledger = _checked_ledger(out, lists, overwrite=overwrite)
            files = _files_of(replication, _command(seed, lists))
            # No figure of an earlier replication may stay beside this one's.
            write_together(ledger, files, ledger.names())
            ledger.tidy()
        replication.report = out / "report.html"
    return replication


def _checked_ledger(folder: Path, lists: dict[str, Any], *, overwrite: bool) -> Ledger:
    untested = [_PART_OF_LIST[name] for name, given in lists.items() if given is None]
    figures = [name for part, names in _FIGURES.items() if part not in untested for name in names]
    names = ["report.html", "claims.csv", *(f"{n}.{form}" for n in figures for form in _FORMATS)]
    ledger = Ledger(folder, "replication")
    if not ledger.names():
        ledger.adopt(_files_without_a_ledger(folder))
    ledger.require_free(names)
    for name in names if folder.is_dir() else ():
        check_free(folder / name, overwrite=overwrite)
    return ledger


def _files_without_a_ledger(folder: Path) -> Iterator[str]:
    """The files of a replication by lexevo 0.1.0, as far as its report vouches for them."""

    def content(name: str) -> bytes:
        return (folder / name).read_bytes() if (folder / name).is_file() else b""

    if b"Grammars leak, reproduced" in (page := content("report.html")):
        yield "report.html"
        if content("claims.csv").splitlines()[:1] == [",".join(["part", *Claim._fields]).encode()]:
            yield "claims.csv"
        for name in (name for names in _FIGURES.values() for name in names):
            if (png := content(f"{name}.png")) and base64.b64encode(png) in page:
                yield f"{name}.png"
            if f"{name}.pdf".encode() in page and b"Matplotlib" in content(f"{name}.pdf"):
                yield f"{name}.pdf"


def _command(seed: int, lists: dict[str, Any]) -> str:
    words = ["lexevo", "reproduce", "--seed", str(seed)]
    for name, given in lists.items():
        if given is not None:
            words += [f"--{name}", str(given) if isinstance(given, str | Path) else "YOUR_LIST"]
    files = FileNames(full_path(each) for each in lists.values() if isinstance(each, str | Path))
    return shell_line(list(map(files.shortened, words)))


def _files_of(replication: Replication, command: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    exceptions = [
        [f"{part}. {claim.claim}", *claim[1:]] for part, claim in replication.exceptions()
    ]
    overview: list[Any] = [Table(_HEADINGS, exceptions)] if exceptions else []
    language = load_language("simplified-english")
    constraints = [
        describe_measure("weight", terms_of(language)) + " That total is the word's score.",
        constraint_table(language, language.table.constraints),
    ]
    sections = [
        Section("What does not replicate, or stays open", [*overview, _RULES]),
        Section("The paper's constraints", constraints),
    ]
    with drawing():
        for part, claims in replication.claims.items():
            blocks: list[Any] = [_NOTES[part], *_claim_tables(claims)]
            blocks[1:1] = [_picture(replication, name, files) for name in _FIGURES.get(part, ())]
            if part == "Three learners":
                blocks.append(_learners(replication.learners))
            sections.append(Section(part, blocks))
    missing = [name.title() for name in ("navajo", "turkish") if name not in replication.tests]
    untested = [
        f"{name} was not tested, because no list of its compounds comes with lexevo. "
        f"Give one with --{name.lower()} FILE."
        for name in missing
    ]
    made = f"Made with lexevo {version('lexevo')}."
    sections.append(Section("Repeat it", [Command(command), *untested, made]))
    files["claims.csv"] = replication.to_frame().map(spreadsheet_text).to_csv(index=False).encode()
    counts = replication.counts()
    files["report.html"] = Page(
        "Replication report",
        "Grammars leak, reproduced",
        replication.headline() + " The compound lists are not the paper's.",
        [Tile(str(counts[verdict]), verdict) for verdict in Verdict],
        sections,
        "Andrew Martin (2011). Grammars leak: modeling how phonotactic generalizations interact "
        "within the grammar.",
        introduction=[_INTRODUCTION, describe_language(language)],
    ).html()
    return files


def _claim_tables(claims: list[Claim]) -> list[Table]:
    derived = [claim for claim in claims if claim.claim.startswith(("Score of [", "Probability"))]
    agreeing = sum(claim.verdict == Verdict.REPLICATES for claim in derived)
    folded = f"Scores and probabilities: {agreeing} of {len(derived)} replicate"
    main = Table(_HEADINGS, [claim for claim in claims if claim not in derived])
    return [main, Table(_HEADINGS, derived, folded=folded)] if derived else [main]


def _learners(weights: pd.DataFrame) -> Table:
    rows = [[name, *map(decimal, values)] for name, *values in weights.itertuples()]
    return Table(["Constraint", *weights], rows, "Table 6's weights under each learner.")


def _picture(replication: Replication, name: str, files: dict[str, bytes]) -> Picture:
    """A figure for the page. It is also added to `files`, in each format."""
    plot, caption, height = _figure(replication, name)
    figure = draw(plot, size=(look.SIZE[0], height or look.SIZE[1]))
    for form in _FORMATS:
        figure.savefig(content := io.BytesIO(), format=form, dpi=200)
        figure.set_layout_engine("none")  # It is laid out already.
        files[f"{name}.{form}"] = content.getvalue()
    caption += f" The replication's folder has it as {name}.png and {name}.pdf."
    return picture(caption, plot, height=height)


def _figure(replication: Replication, name: str) -> tuple[Plot, str, float]:
    """What draws it, its caption, and any height of its own."""
    rates, tests = replication.rates, replication.tests
    condition, english = rates["condition"], tests["english"]
    early = (condition != "lexicon") & (rates["generation"] <= evolution.FIGURE_LENGTH)
    shown: dict[str, Any]
    match name:
        case "figure-6":
            runs = rates[early].rename(columns={"condition": "constraints"})
            return partial(_geminates, runs, by="constraints"), "The counterpart of Figure 6.", 0
        case "footnote-11":
            return partial(_geminates, rates[condition == "all"]), "With all constraints.", 0
        case "lexical-coinage":
            plot = partial(_geminates, rates[condition == "lexicon"], mean=False)
            return plot, "With all constraints. Runs go either way, so no mean is drawn.", 0
        case "figures-3-and-5":
            shown, caption = {"English": english}, "Geminates at the boundary of English compounds."
        case "figure-4":
            shown = {kind: english.groups[kind] for kind in ("solid", "hyphen", "space")}
            caption = "Geminates by spelling."
        case "figure-1":
            return partial(plots.null_histogram, tests["navajo"]), "Disagreeing sibilants.", 0
        case "figure-2":
            shown, caption = {"Navajo": tests["navajo"]}, "The same test as an interval."
        case _:
            shown, caption = {"Turkish": tests["turkish"]}, "Disagreeing vowels."
    caption += " The bar is what chance gives, when the compounds' members are shuffled."
    return partial(plots.chance_intervals, shown), caption, 1.05 + 0.45 * len(shown)


def _geminates(runs: pd.DataFrame, **options: Any) -> Axes:
    ax = plots.trajectories(runs, chance=evolution.CHANCE, **options)
    ax.yaxis.label.set_text("Share of compounds with geminates")
    return ax
