"""How much each of some settings matters to a measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError, unknown
from lexevo.experiments.design.points import MAX_POINTS
from lexevo.experiments.execution.checks import whole_number
from lexevo.experiments.inference import measuring
from lexevo.experiments.inference.findings import Finding, plain
from lexevo.experiments.inference.ranges import (
    Range,
    on_levels,
    read_ranges,
    settings_at,
    shortest_run,
    snapped,
)
from lexevo.experiments.inference.runner import (
    BLOCK,
    Job,
    Runner,
    Writer,
    analyze,
    options_as_words,
)
from lexevo.experiments.statistics.summaries import CENSORED_BY
from lexevo.randomness import generator
from lexevo.sentences import joined

USUAL_SAMPLES = {"sobol": 256, "morris": 20}
USUAL_REPLICATES = 2
_FEWEST_SAMPLES = 8
_WIDE_INTERVAL = 0.3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sensitivity(Finding):
    """The result of `sensitivity`.

    Attributes:
        indices: A row for each measure and setting. With Sobol's method it has `first_order` and
            `total`, and with Morris's `mu_star`, each with the `_low` and `_high` ends of a 95%
            interval. Morris's also has `mu`, `sd` and `chance`. `moves_runs` is false for a
            setting whose change left every run's measure exactly as it was.
        chance: By measure, the `share` of the variance of single runs that is due to chance, with
            its `low` and `high`. It is empty with Morris's method.
        runs: A row for each run, with its free settings and its measures.
    """

    method: str
    ranges: list[Range]
    samples: int
    replicates: int
    indices: pd.DataFrame
    chance: pd.DataFrame
    runs: pd.DataFrame

    @property
    def measures(self) -> list[str]:
        return list(self.indices["measure"].unique())

    def of(self, measure: str | None = None) -> pd.DataFrame:
        """The indices of one measure, with the settings as the index.

        Args:
            measure: One of the measures. By default it is the first.
        """
        if (measure := measure or self.measures[0]) not in self.measures:
            raise unknown("measure", measure, self.measures)
        rows = self.indices[self.indices["measure"] == measure]
        return rows.drop(columns="measure").set_index("setting")

    @property
    def first_order(self) -> dict[str, float]:
        """By setting, the share of the first measure's variance that it causes alone."""
        return dict(self.of().get("first_order", {}))

    @property
    def total(self) -> dict[str, float]:
        """By setting, the share that it causes alone or together with others."""
        return dict(self.of().get("total", {}))

    def hidden_by_chance(self, measure: str) -> bool:
        """Whether all of a measure's variance may be due to chance.

        Args:
            measure: One of the measures.
        """
        moved = self.of(measure)["moves_runs"].any()
        return bool(moved and self.method == "sobol" and self.chance["high"][measure] >= 1)

    def summary(self, measure: str) -> str:
        rows, index = self.of(measure), "total" if self.method == "sobol" else "mu_star"
        sentences = []
        if hidden := self.hidden_by_chance(measure):
            sentences.append(
                f"No setting moves {measure} by enough to be told from chance, so its indices say "
                "nothing. Average over generations with since, widen the ranges, or add samples."
            )
        elif rows[index].max() > 0:
            top = rows.loc[(key := rows[index].idxmax())]
            sentences.append(
                f"The largest {'total index' if index == 'total' else 'mean effect'} on {measure} "
                f"is that of {key}: {top[index]:.3g} (95% interval {top[f'{index}_low']:.3g} to "
                f"{top[f'{index}_high']:.3g})."
            )
        if len(idle := rows.index[~rows["moves_runs"]]):
            sentences.append(f"Changing {joined(idle)} left {measure} the same in every run.")
        if not hidden and (share := self.chance.get("share", {}).get(measure, 0)) > 0:
            sentences.append(
                f"Chance causes {share:.0%} of the variance of single runs, and the indices divide "
                "up the rest."
            )
        return " ".join(sentences)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"indices": self.indices, "measurements": self.runs}

    def to_dict(self) -> dict[str, Any]:
        first = self.of()
        return {
            "method": self.method,
            "measure": self.measures[0],
            **{
                name: plain(first[name], "index") if name in first else None
                for name in ("first_order", "total", "mu_star")
            },
            "indices": plain(self.indices),
            "chance": plain(self.chance, "index"),
            "free": {span.key: str(span) for span in self.ranges},
            "samples": self.samples,
            "replicates": self.replicates,
        } | super().to_dict()

    def __str__(self) -> str:
        parts: list[Any] = []
        for measure in self.measures:
            table = self.of(measure).drop(columns="moves_runs")
            form = "{:.3f}" if self.method == "sobol" else "{:.3g}"
            for name in table.columns.intersection(["first_order", "total", "mu_star"]):
                figures = table[name], table.pop(f"{name}_low"), table.pop(f"{name}_high")
                texts = map(f"{form} ({form} to {form})".format, *figures)
                table[name] = [text.replace("nan", "-") for text in texts]
            parts += [self.summary(measure), table.reset_index()]
        return self._text(*parts)


def find_sensitivity(
    job: Job,
    writer: Writer[Sensitivity],
    *,
    free: Any,
    measure: str | Sequence[str],
    method: str,
    samples: int | None,
    since: int | None,
) -> Sensitivity:
    job = job.with_nothing_varied(free).replicated(USUAL_REPLICATES)
    ranges = read_ranges(free, job.scenario)
    measures = list(dict.fromkeys(measure if isinstance(measure, list | tuple) else [measure]))
    if not measures:
        raise InputError("Give one measure or more.")
    if (method := str(method).lower()) not in USUAL_SAMPLES:
        raise unknown("method", method, USUAL_SAMPLES)
    blocks = _checked_samples(samples, method, len(ranges))
    measuring.check_since(since, shortest_run(ranges, job.scenario))
    words = options_as_words(
        replicates=1 if job.scenario.replicates == 1 else None,
        free=[f"{span.key}={span}" for span in ranges],
        measure=measures,
        method=method,
        samples=blocks,
        since=since,
    )
    job = job.measuring(list(map(str, measures)))
    return analyze(
        job, words, lambda runner: _probe(runner, ranges, measures, method, blocks, since), writer
    )


def _checked_samples(samples: int | None, method: str, settings: int) -> int:
    count = whole_number("samples", USUAL_SAMPLES[method] if samples is None else samples)
    if count < _FEWEST_SAMPLES:
        raise InputError(f"samples must be at least {_FEWEST_SAMPLES}, not {count}.")
    if method == "sobol" and count.bit_count() > 1:
        above = 1 << count.bit_length()
        raise InputError(
            f"Sobol's points are evenly spread only where samples is a power of 2. "
            f"Give {above // 2} or {above}."
        )
    if (points := count * (settings + 2)) > MAX_POINTS:
        raise InputError(f"These samples need {points:,} points, over the limit of {MAX_POINTS:,}.")
    return count


def _probe(
    runner: Runner,
    ranges: list[Range],
    measures: list[Any],
    method: str,
    blocks: int,
    since: int | None,
) -> Sensitivity:
    from lexevo.experiments.inference import indices  # SALib is slow to import.

    keys = [span.key for span in ranges]
    make_design = indices.sobol_design if method == "sobol" else indices.morris_design
    design = make_design(len(keys), blocks, generator(runner.seed, "design"))
    rows = shares = design.reshape(-1, len(keys))
    if method == "morris":
        rows, shares = on_levels(ranges, rows)
    planned = pd.DataFrame(settings_at(ranges, rows))
    planned[BLOCK] = np.arange(blocks).repeat(design.shape[1])
    # A point may recur in its block, as where whole numbers round alike. It is run once.
    point_of_row = planned.groupby([*keys, BLOCK], sort=False).ngroup().to_numpy()
    points = planned.drop_duplicates().reset_index(drop=True)
    results = runner.sample(
        points.to_dict("records"),
        check=lambda known: measuring.require_measures(measures, known),
        every_generation=any(name in CENSORED_BY for name in measures),
    )
    runs = pd.DataFrame(results.info["runs"]).sort_values(["point", "replicate"])
    values = measuring.measured(results, measures, since).loc[runs["run"]]
    replicates = results.info["replicates"]
    positions = snapped(ranges, rows).reshape(design.shape)
    tables, chance = [], {}
    for name in measures:
        by_point = values[name].to_numpy().reshape(len(points), replicates)
        own = by_point[point_of_row].reshape(blocks, -1, replicates)
        rng = generator(runner.seed, "intervals")
        if method == "sobol":
            table, chance[name] = indices.sobol_indices(positions, own, rng)
            table["moves_runs"] = indices.moves_runs(own)
        else:
            table = indices.morris_indices(design, shares.reshape(design.shape), own, rng)
            table["moves_runs"] = (table["mu_star"] > 0) | (table["chance"] > 0)
        tables.append(pd.DataFrame({"measure": name, "setting": keys}).join(table))
    columns = [points.loc[runs["point"]], runs[["run", "replicate"]], values]
    found = Sensitivity(
        sweeps=runner.sweeps,
        command=runner.command,
        folder=runner.folder,
        since=since,
        notes=runner.notes_on_effects(keys) + measuring.notes_on_censoring(results, measures),
        method=method,
        ranges=ranges,
        samples=blocks,
        replicates=replicates,
        indices=pd.concat(tables, ignore_index=True),
        chance=pd.DataFrame.from_dict(chance, orient="index"),
        runs=pd.concat([part.reset_index(drop=True) for part in columns], axis=1),
    )
    return replace(found, notes=found.notes + _notes_on_precision(found))


def _notes_on_precision(found: Sensitivity) -> list[str]:
    notes = []
    if found.replicates == 1:
        notes.append(
            "With one replicate, chance cannot be told from an effect: a setting that only "
            "reshuffles a run's random events gets an index too. Two replicates take chance out."
        )
    for measure in found.measures if found.method == "sobol" else ():
        rows = found.of(measure)
        if found.hidden_by_chance(measure):
            notes.append(f"Do not quote the indices for {measure}: they may be all chance.")
        elif (rows["total_high"] - rows["total_low"]).max() > _WIDE_INTERVAL:
            notes.append(
                f"The intervals for {measure} are wide. Four times the samples would halve them, "
                "and the same folder keeps the runs so far."
            )
    return notes
