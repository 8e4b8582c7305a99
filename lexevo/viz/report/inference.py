"""The reports of `sensitivity`, `calibrate` and `power`."""

import io
import math
import warnings
from copy import copy
from importlib.metadata import version
from itertools import combinations
from typing import Any

import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages

from lexevo.experiments.inference.calibration import DISCREPANCY, Calibration, p_equals
from lexevo.experiments.inference.findings import Finding
from lexevo.experiments.inference.power import Power
from lexevo.experiments.inference.ranges import Range
from lexevo.experiments.inference.sensitivity import Sensitivity
from lexevo.sentences import joined
from lexevo.viz import figures
from lexevo.viz.plots import inference as plots
from lexevo.viz.plots import posteriors
from lexevo.viz.report import opening
from lexevo.viz.report.page import Page, Picture, Section, Table, Tile, picture
from lexevo.viz.report.paths import FileNames
from lexevo.viz.report.provenance import provenance
from lexevo.viz.report.study import Study

_MOST_EFFECTS, _MOST_MEASURES, _MOST_PAIRS, _MOST_MISSES = 6, 6, 6, 30
_TIMES = {1: "once", 2: "twice"}
_FEWEST_FOR_A_SCATTER, _LONGEST_OPEN_TABLE = 6, 20


class _Pictures:
    """Makes a report's pictures, each of which also becomes a page of a PDF file."""

    def __init__(self, pdf: PdfPages) -> None:
        self._pdf = pdf

    def __call__(self, caption: str, plot: Any, *data: Any, rows: int = 0) -> Picture:
        """A plot with a number of labelled `rows` goes across the page."""
        height = 1.3 + 0.3 * rows if rows else 0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            self._pdf.savefig(figures.draw(plot, *data, size=(6.4, height) if rows else (4.8, 3.6)))
        return picture(caption, plot, *data, half=not rows, height=height)


def page_and_figures(finding: Any) -> tuple[bytes, bytes]:
    make: Any = {Sensitivity: _sensitivity, Calibration: _calibration, Power: _power}[type(finding)]
    # Stored runs may have been made for another measure or target, and so by another command.
    runs = copy(finding.sweeps[0])
    command = FileNames(filter(None, [runs.folder])).shortened(finding.command)
    runs.info = runs.info | {"command": command}
    study = Study(runs)
    with figures.drawing(), PdfPages(pdf := io.BytesIO(), metadata={"CreationDate": None}) as pages:
        page = make(finding, _Pictures(pages))
    page.introduction = [*opening.introduction(study), *page.introduction]
    page.warnings += finding.notes
    page.sections[-1] = Section("Method", [*page.sections[-1].blocks, *opening.varied(study)])
    page.sections += provenance(runs)
    return page.html(), pdf.getvalue()


def _number(value: Any, form: str = ".3g") -> str:
    return "-" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:{form}}"


def _interval(row: Any, prefix: str = "", form: str = ".3g") -> str:
    return " to ".join(_number(row[f"{prefix}{end}"], form) for end in ("low", "high"))


def _ranges(ranges: list[Range]) -> str:
    return joined(
        f"{span.key} from {span.low:g} to {span.high:g}"
        + f" in {'even' if span.step == 2 else 'whole'} numbers" * span.integer
        + " on a log scale" * span.log
        for span in ranges
    )


def _about(finding: Finding) -> str:
    return f"{finding.what_was_run}, each measured {finding.when}."


def _sensitivity(result: Sensitivity, show: _Pictures) -> Page:
    first, sobol = result.measures[0], result.method == "sobol"
    tiled = 0 if result.hidden_by_chance(first) else 3
    ranked = result.of()["total" if sobol else "mu_star"].nlargest(tiled)
    sections = [
        Section(
            f"What moves {measure}", _indices(result, measure, show if n < _MOST_MEASURES else None)
        )
        for n, measure in enumerate(result.measures)
    ]
    return Page(
        kind="sensitivity",
        title=f"Which settings matter to {first}",
        introduction=[
            f"This report asks how much each setting matters to {joined(result.measures)}. The "
            f"conditions are a sample of {_ranges(result.ranges)}."
        ],
        lead=result.summary(first),
        about=_about(result),
        tiles=[
            Tile(
                _number(value, ".2f" if sobol else ".3g"),
                f"{'total index' if sobol else 'μ*'} of {key}",
            )
            for key, value in ranked.items()
        ],
        sections=[*sections, Section("Method", [_sensitivity_method(result)])],
    )


def _indices(result: Sensitivity, measure: str, show: _Pictures | None) -> list[Any]:
    table, sobol = result.of(measure), result.method == "sobol"
    if sobol:
        names, form, extra = {"first_order": "First order", "total": "Total"}, ".3f", {}
        caption = (
            "The first-order index is the share of the variance that a setting causes alone. The "
            "total index adds its interactions with the others. Lines are 95% intervals."
        )
    else:
        names, form = {"mu_star": "μ*"}, ".3g"
        extra = {"mu": "Mean effect", "sd": "SD of effects", "chance": "μ* by chance"}
        caption = (
            "μ* is the mean size of a setting's effect, scaled to a change over its whole range. "
            "Lines are 95% intervals."
        )
    headings = [text for name in names.values() for text in (name, "95% interval")]
    rows = [
        [
            str(key),
            *(t for n in names for t in (_number(row[n], form), _interval(row, f"{n}_", form))),
            *(_number(row[name]) for name in extra),
        ]
        for key, row in table.iterrows()
    ]
    blocks: list[Any] = [result.summary(measure)] * (measure != result.measures[0])
    blocks += [show(caption, plots.indices, result, measure, rows=len(table) + 2)] if show else []
    blocks.append(Table(["Setting", *headings, *extra.values()], rows))
    if show and not sobol:
        caption = "A setting near or above the line acts unevenly, or together with others."
        blocks.append(show(caption, plots.elementary_effects, result, measure))
    for key in table["total" if sobol else "mu_star"].nlargest(_MOST_EFFECTS).index if show else ():
        caption = f"Runs against {key}. The line is their mean, with 95% intervals."
        blocks += [show(caption, plots.main_effect, result, key, measure)] if show else []
    return blocks


def _sensitivity_method(result: Sensitivity) -> str:
    sobol, count = result.method == "sobol", result.replicates
    design = (
        f"Saltelli's design on {result.samples:,} points of a scrambled Sobol sequence"
        if sobol
        else f"{result.samples:,} of Morris's trajectories on a grid of four levels"
    )
    analysis = (
        "First-order and total indices were found by Jansen's estimators. A "
        "cross-fitted Gaussian process served as a control variate where that made them steadier. "
        + "Both describe the expected value of the measure: the variance that chance adds was "
        "estimated from the replicates and taken out. "
        * (count > 1)
        + "Intervals are percentiles of 1,000 bootstrap resamples of whole blocks."
        if sobol
        else "Effects are those on the mean of the replicates. Intervals are normal ones, from "
        "1,000 bootstrap resamples of the trajectories."
    )
    return (
        f"We varied {_ranges(result.ranges)}, independently and uniformly, in {design} (SALib "
        f"{version('salib')}). Each point was run {_TIMES.get(count, f'{count} times')}, "
        f"for {result.run_count:,} runs in all, and each run was measured {result.when}. The "
        "points of a block, which are compared with one another, shared their random seeds, and "
        f"different blocks had different ones. {analysis}"
    )


def _calibration(result: Calibration, show: _Pictures) -> Page:
    table, keys = result.posterior, list(result.posterior.index)
    rows = [
        [str(key), row["verdict"], _number(row["median"]), _interval(row), f"{row['width']:.0%}"]
        for key, row in table.iterrows()
    ]
    headings = ["Setting", "Verdict", "Median", "95% interval", "Width"]
    caption = "Width is that of the interval, as a share of the prior's."
    blocks: list[Any] = [Table(headings, rows, caption, text_columns=2)]
    blocks += [show(f"The posterior of {key}.", posteriors.posterior, result, key) for key in keys]
    free = [span for span in result.ranges if span.key != DISCREPANCY]
    tied = [pair for ridge in result.ridges for pair in combinations(ridge.settings, 2)]
    pairs = dict.fromkeys([*tied, *combinations([span.key for span in free], 2)])
    for x, y in list(pairs)[:_MOST_PAIRS]:
        caption = f"{x} and {y} together." + " They trade off along a ridge." * ((x, y) in tied)
        blocks.append(show(caption, posteriors.joint_posterior, result, x, y))
    check = (
        "Each run is predicted from all the others. Marks off the line mean that runs are not "
        "normally distributed, and that intervals are rougher."
    )
    tiles = [
        Tile(_number(row["median"]), str(key), f"95%: {_interval(row)}, {row['verdict']}")
        for key, row in table[: 4 * result.fits].iterrows()
    ]
    if held := result.held_out:
        tiles.append(Tile(f"{held['inside']} of {held['targets']}", "held-out targets predicted"))
    return Page(
        kind="calibration",
        title=f"Fitting {joined(s.key for s in free) if len(free) < 4 else 'settings'} to targets",
        introduction=[
            f"Those conditions are a sample of {_ranges(free)}. "
            + "Later waves added runs near the settings that fitted best. "
            * (len(result.sweeps) > 1)
            + "This report asks which settings give the target values. The posterior says how "
            "probable each value of a setting is, once the targets are known."
        ],
        lead=" ".join([result.on_fit(), *result.on_settings(), result.on_held_out()]),
        about=_about(result),
        tiles=tiles,
        sections=[
            Section("Posterior", blocks),
            Section("Targets", _targets(result, show)),
            Section(
                "Emulator", [result.on_emulator(), show(check, posteriors.emulator_check, result)]
            ),
            Section("Method", _calibration_method(result)),
        ],
    )


def _targets(result: Calibration, show: _Pictures) -> list[Any]:
    table = result.targets
    shown = min(len(table), _MOST_MISSES)
    caption = "How far the targets lie from the posterior's predictions"
    caption += f": the {shown} largest misses." if shown < len(table) else "."
    blocks: list[Any] = [show(caption, posteriors.target_misses, result, rows=shown)]
    if len(table) >= _FEWEST_FOR_A_SCATTER:
        caption = "Each target against its prediction. A line is where 95% of targets would lie."
        blocks.append(show(caption, posteriors.predictions, result))
    errors = ("target_error", "run_error", "emulator_error")
    rows = [
        [
            row["measure"],
            "held out" if row["held_out"] else "fitted",
            *(_number(row[name], ".4g") for name in ("target", "predicted")),
            _interval(row),
            f"{row['z']:.1f}",
            *(_number(row[name], ".2g") for name in errors),
        ]
        for _, row in table.iterrows()
    ]
    headings = [
        "Measure", "Use", "Target", "Predicted", "95% interval", "Miss (SD)", "Target's error",
        "Run's error", "Emulator's error",
    ]  # fmt: skip
    caption = (
        "The three errors are standard deviations: the target's sampling error, chance in a run, "
        "and the emulator's doubt. An interval holds all three, any discrepancy, and the doubt "
        "about the settings."
    )
    folded = f"All {len(table)} targets" * (len(table) > _LONGEST_OPEN_TABLE)
    return [*blocks, Table(headings, rows, caption, folded, text_columns=2)]


def _calibration_method(result: Calibration) -> list[str]:
    runs, discrepancy = result.allowances
    fitted, waves = (~result.targets["held_out"]).sum(), len(result.sweeps)
    like = "one run" if runs == 1 else f"the mean of {runs:g} runs"
    like = "the model's expected value" if math.isinf(runs) else like
    later = (
        f" The first of {waves} waves followed a scrambled Sobol sequence, and each later one was "
        "drawn from the posterior so far, with its likelihood raised to the power ¼."
        if waves > 1
        else " They followed a scrambled Sobol sequence."
    )
    missed = (
        ", with a discrepancy of the model whose standard deviation was "
        + ("estimated" if isinstance(discrepancy, Range) else f"{discrepancy:g}")
    ) * bool(discrepancy)
    test = (
        " Fit was tested by the smallest Mahalanobis distance from the targets that any settings "
        f"gave ({p_equals(result.p_fit)})."
    ) * (not isinstance(discrepancy, Range))
    test += (
        " Since no settings fitted, the covariance was held at its mean over the runs, so that "
        "the posterior shows where the model comes nearest."
    ) * (not result.fits)
    held = (
        " Held-out targets played no part in the fit, or in the choice of runs."
        if result.held_out
        else ""
    )
    return [
        f"We fitted the model to {fitted} target{'s' * int(fitted > 1)} by approximate Bayesian "
        f"computation with a synthetic likelihood, under uniform priors: {_ranges(result.ranges)}. "
        f"We made {result.run_count:,} runs with independent seeds, and measured each "
        f"{result.when}.{later} A Gaussian process with a Matérn 5/2 kernel, whose noise varied "
        "with the settings, emulated each measure.",
        f"Each target was treated as {like}. The likelihood was multivariate normal. Its "
        "covariance added up the targets' sampling error, the variation between runs and the "
        f"emulator's own uncertainty{missed}. Correlations between measures were estimated from "
        "leave-one-out errors. The posterior was drawn by adaptive importance sampling, and "
        f"intervals are its central 95%.{test}{held}",
    ]


def _power(result: Power, show: _Pictures) -> Page:
    rows = [
        [
            row["contrast"],
            "shared" if row["paired"] else "independent",
            f"{_number(row['observed'])} ± {_number(row['error'], '.2g')}",
            *(_number(row[name]) for name in ("difference", "sd", "replicates")),
        ]
        for _, row in result.contrasts.iterrows()
    ]
    headings = ["Contrast", "Seeds", "In the pilot (± SE)", "To detect", "SD", "Replicates"]
    caption = "SD is that of the difference between one run of each condition."
    curves = "The chance of detecting the difference. Dots mark the replicates that are needed."
    method = (
        f"A pilot of {result.sweeps[0].info['replicates']:,} replicates for each condition gave "
        f"the standard deviation of differences in {result.measure}, measured {result.when}. We "
        f"found the fewest replicates with which a two-sided t test at the level {result.alpha:g} "
        f"has a power of at least {result.power:g}. Power was averaged over the pilot's "
        "uncertainty about that standard deviation, which was taken to be greater where runs had "
        "heavy tails. The level is that of each contrast alone."
    )
    return Page(
        kind="power",
        title="How many replicates are needed",
        introduction=["These runs are a pilot, which shows how much runs differ by chance."],
        lead=result.summary(),
        about=_about(result),
        tiles=[Tile(_number(result.replicates), "replicates of each condition")],
        sections=[
            Section(
                "Power",
                [
                    show(curves, plots.power_curves, result, rows=8),
                    Table(headings, rows, caption, text_columns=2),
                ],
            ),
            Section("Method", [method]),
        ],
    )
