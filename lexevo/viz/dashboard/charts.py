"""The numbers of each chart, in the form that static/charts.js draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lexevo.experiments.theory import Prediction
from lexevo.viz import look
from lexevo.viz.browser.networks import numbers
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.synonyms import OTHER_COLOR, Synonyms
from lexevo.viz.descriptions.events import event_generations, summarize_event
from lexevo.viz.descriptions.languages import describe_constraint
from lexevo.viz.masking import masked
from lexevo.viz.plots.ages import equal_bands

Chart = dict[str, Any]
MOST_WEIGHTS = 12
_MOST_POINTS = 400
_MOST_EVENTS = 20
_SHORTEST_AXIS = 10
_AGE_BANDS = 8
_GROUP_COLORS = (look.GREEN, "#cc79a7", look.ORANGE, "#56b4e9", look.VERMILION, "#8073ac")
_RATE_AXIS = {"label": "Violation rate", "percent": True}


def events(run: LiveRun) -> list[dict[str, Any]]:
    """The run's events in order, each with the first and the last time that it has happened."""
    settings, now = run.model.settings, run.model.generation
    due = (e for e in settings.events if e.generation <= settings.generations)
    listed = []
    for event in sorted(due, key=lambda event: event.generation)[:_MOST_EVENTS]:
        times = event_generations(event, 0, now)
        span = [times[0], times[-1]] if times else None
        listed.append({"text": summarize_event(event), "span": span})
    return listed


def group_table(run: LiveRun) -> pd.DataFrame:
    """The measures of the first few groups. It is empty if there is only one."""
    table = run.model.datacollector.get_group_vars_dataframe()
    return table[table["group"].isin(run.model.group_names[: len(_GROUP_COLORS)])]


def _groups(run: LiveRun, table: pd.DataFrame) -> list[tuple[str, str, pd.DataFrame]]:
    pairs = zip(run.model.group_names, _GROUP_COLORS, strict=False)
    parts = [(name, color, table[table["group"] == name]) for name, color in pairs]
    return [part for part in parts if len(part[2])]


def _line(name: str, color: str, table: Any, measure: str) -> dict[str, Any]:
    kept = look.spaced(len(table["generation"]), _MOST_POINTS)
    x, y = (numbers(np.asarray(table[column])[kept]) for column in ("generation", measure))
    return {"name": name, "color": color, "x": x, "y": y, "style": "line"}


def through_time(run: LiveRun, measure: str, groups: pd.DataFrame, **axis: Any) -> Chart:
    """A measure of the community, and of each group that has it."""
    columns = run.model.datacollector.community_columns()
    parts = _groups(run, groups) if measure in groups else []
    series = [_line("everyone" if parts else "", look.BLUE, columns, measure)]
    series += [_line(name, color, rows, measure) for name, color, rows in parts]
    return {
        "x": {"label": "Generation", "range": [0, max(run.model.generation, _SHORTEST_AXIS)]},
        "y": {"label": look.axis_label(measure), **axis},
        "series": series,
        "rules": [],
        "events": [event["span"] for event in events(run)],
    }


def trajectory(run: LiveRun, theory: Prediction | None, groups: pd.DataFrame) -> Chart:
    rules = [_chance(run)]
    if theory:
        rules.append({"name": theory_name(theory), "y": theory.expected_rate, "dashes": "2 3"})
    return through_time(run, "violation_rate", groups, **_RATE_AXIS) | {"rules": rules}


def theory_name(theory: Prediction) -> str:
    return "theory" + ", outside its assumptions" * bool(theory.outside)


def _chance(run: LiveRun) -> dict[str, Any]:
    return {"name": "chance", "y": run.model.language.chance_rate, "dashes": "7 4"}


def mean_weights(run: LiveRun, groups: pd.DataFrame) -> Chart:
    """The last measurement's, as the results will have them."""
    columns, names = (
        run.model.datacollector.community_columns(),
        run.model.language.table.constraints,
    )
    means = {name: columns[f"weight_{name}"][-1] for name in names}
    # A constraint that no speaker has is recorded as zero.
    chart = weights(run, {name: mean for name, mean in means.items() if mean} or means)
    latest = groups[groups["generation"] == columns["generation"][-1]]
    chart["marks"] = [
        {
            "name": group,
            "color": color,
            "values": numbers([rows[f"weight_{name}"].item() for name in chart["names"]]),
        }
        for group, color, rows in _groups(run, latest)
    ]
    return chart


def weights(run: LiveRun, values: Mapping[str, float]) -> Chart:
    largest = set(sorted(values, key=lambda name: -abs(values[name]))[:MOST_WEIGHTS])
    names, language = [name for name in values if name in largest], run.model.language
    some = f" (the largest {len(names)} of {len(values):,})" * (len(names) < len(values))
    return {
        "label": f"Weight{some}",
        "base": 0,
        "names": names,
        "meanings": [f"Penalises {describe_constraint(language, name)}." for name in names],
        "values": numbers([values[name] for name in names]),
        "marks": [],
    }


def constraints_held(run: LiveRun) -> Chart | None:
    """Where selective learners differ most, or else what they all have. None without them."""
    columns, language = run.model.datacollector.community_columns(), run.model.language
    if "constraints_held" not in columns:
        return None
    shares = {name: columns[f"has_{name}"][-1] for name in language.table.constraints}
    names = sorted(shares, key=lambda name: abs(shares[name] - 0.51))[:MOST_WEIGHTS]
    some = f" ({len(names)} of {len(shares):,} constraints)" * (len(names) < len(shares))
    return weights(run, {name: shares[name] for name in names}) | {"label": f"Share{some}"}


def apparent_time(run: LiveRun) -> Chart:
    some = look.spaced(run.model.population.size, _MOST_POINTS)
    dots = {
        "x": numbers(run.ages()[some]),
        "y": numbers(run.model.population.violation_rates()[some]),
        "style": "dots",
    }
    return _against_age(run, "Age of speaker, in generations", dots | {"name": "one speaker"})


def word_ages(run: LiveRun) -> Chart:
    """Bands of age that have about equally many holders."""
    table = run.model.word_ages()
    holders = table["holders"].to_numpy()
    band = equal_bands(holders, _AGE_BANDS)
    sums = table[["age", "violation_rate"]].mul(holders, axis=0).assign(holders=holders)
    sums = sums.groupby(band).sum()
    x, y = (numbers(sums[column] / sums["holders"]) for column in ("age", "violation_rate"))
    return _against_age(run, "Age of word, in generations", {"x": x, "y": y, "style": "dots"})


def _against_age(run: LiveRun, label: str, dots: dict[str, Any]) -> Chart:
    return {
        "x": {"label": label, "range": [0, max(1, *dots["x"])]},
        "y": _RATE_AXIS,
        "series": [{"name": "", "color": look.BLUE} | dots],
        "rules": [_chance(run)],
        "events": [],
    }


def spread(run: LiveRun, words: Synonyms) -> Chart:
    """The share of speakers who hold each word, stacked, through the generations."""
    times, codes, shares = words.shares(words=24, points=_MOST_POINTS)
    x = numbers(np.append(times, times[-1] + 1))
    # Each area is drawn from zero, so the highest comes first.
    tops = np.vstack([shares.cumsum(axis=0), np.ones(len(times))])[::-1]
    # Words that are not alive together may share a colour, which is named for its largest area.
    largest = {words.color(codes[row]): codes[row] for row in shares.sum(axis=1).argsort()}
    named = {code for color, code in largest.items() if color != OTHER_COLOR}
    series = [
        {
            "name": masked(run.model.vocabulary.text(words.concept, code)) if code in named else "",
            "color": words.color(code),
            "x": x,
            "y": numbers(np.append(top, top[-1])),
            "style": "area",
        }
        for code, top in zip([-1, *codes[::-1]], tops, strict=True)
    ]
    return {
        "x": {"label": "Generation", "range": [x[0], max(x[-1], x[0] + _SHORTEST_AXIS)]},
        "y": {"label": "Share of speakers", "percent": True},
        "series": series,
        "rules": [],
        "events": [event["span"] for event in events(run)],
    }
