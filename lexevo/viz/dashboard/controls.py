"""A control for each of the main settings, and what follows from using one."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from lexevo.community.networks.families import FAMILIES
from lexevo.community.serialization import as_json
from lexevo.community.settings import FIXED_AT_THE_START, Settings
from lexevo.errors import InputError, unknown
from lexevo.experiments.commands import parse_value, write_value
from lexevo.languages.language import CONSTRAINT_SETS
from lexevo.languages.loading import LANGUAGES
from lexevo.maxent.learners import LEARNERS
from lexevo.seeds import resolve_seed
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.recipe import OF_ONE_LEARNER, Recipe, value_of
from lexevo.viz.descriptions.phrases import listed, value_text

_SECTIONS = {
    "Community": ("network", "speakers", "degree", "turnover", "lifespan", "coinages"),
    "Grammar": (
        *("language", "learner", "constraints", "sigma", "stage_learner", "boundary_cost"),
        *("coinage_selection", "encounter_selection"),
    ),
    "Meaning": ("aptness", "obsolescence"),
    "Run": ("initial_rate", "generations", "seed"),
}
_CHOICES: dict[str, Any] = {
    "network": FAMILIES,
    "language": LANGUAGES,
    "learner": LEARNERS,
    "constraints": CONSTRAINT_SETS,
    "stage_learner": get_args(Settings.model_fields["stage_learner"].annotation),
}
_SLIDER_ENDS = {"turnover": 1, "coinage_selection": 2, "encounter_selection": 2, "aptness": 3}
_WHEN_EMPTY = {
    "lifespan": "by turnover",
    "sigma": "the learner's",
    "boundary_cost": "½·ln n",
    "obsolescence": "aptness / 100",
    "initial_rate": "the language's",
}
_SEED_HELP = "The same seed and settings give the same run. Empty the field to draw a new seed."
SEED_LIMIT = 2**63


def edited(draft: Recipe, key: str, text: str) -> Recipe:
    """The recipe after the user has typed or chosen this text."""
    text = text.strip()
    if key not in (keys := [key for section in _SECTIONS.values() for key in section]):
        raise unknown("control", key, keys)
    if key == "seed":
        if text and not (text.isdecimal() and len(text) < 20 and int(text) < SEED_LIMIT):
            raise InputError(f"A seed is a whole number from 0 to 2⁶³ − 1, not {text!r:.80}.")
        return replace(draft, seed=resolve_seed(int(text) if text else None))
    if key not in _CHOICES:
        return draft.changed(key, parse_value(key, text) if text else None)
    if text not in (options := _options(draft, key)):
        raise unknown(key, text, options)
    return draft.changed(key, options[text])


def real_changes(draft: Recipe, run: LiveRun, touched: str) -> set[str]:
    """The keys in which the draft asks for another run. The control just `touched` showed the
    value in force, so that is what it is compared with."""
    keys = {"seed"} if draft.seed != run.recipe.seed else set()
    for key in filter(draft.applies, draft.changes):
        shown = run.in_force(key) if key == touched else value_of(run.recipe.settings, key)
        if value_of(draft.settings, key) != shown:
            keys.add(key)
    return keys


def controls(draft: Recipe, run: LiveRun) -> list[dict[str, Any]]:
    """The run's settings as they now stand, and any of the `draft` that were refused."""
    return [
        {"section": section, "key": key, **_control(draft, run, key)}
        for section, keys in _SECTIONS.items()
        for key in keys
        if key == "seed" or _is_offered(draft, run, key)
    ]


def _is_offered(draft: Recipe, run: LiveRun, key: str) -> bool:
    if key == "turnover" and draft.changes.get("lifespan", run.in_force("lifespan")):
        return False
    if key == "coinages" and draft.original("coinages_per_speaker") is not None:
        return False
    if (
        key in OF_ONE_LEARNER
        and draft.changes.get("learner", run.in_force("learner")) != OF_ONE_LEARNER[key]
    ):
        return False
    return key not in draft.set_by_class and draft.applies(key)


def _control(draft: Recipe, run: LiveRun, key: str) -> dict[str, Any]:
    if key == "seed":
        return {"value": str(draft.seed), "help": _SEED_HELP}
    value, notes = run.in_force(key), []
    began = value_of(run.recipe.settings, key)
    if refused := draft.changes.get(key) != run.recipe.changes.get(key):
        value = draft.changes.get(key)
    elif not run.recipe.applies(key):
        value = draft.changes.get(key, began)
    elif value != began:
        notes.append(f"Changed during the run. It began as {_text(key, began) or 'none'}.")
    elif key == "obsolescence":
        value = run.model.settings.obsolescence
    own = [
        f"{value_text(as_json(group.differences[key]))} in “{name}”"
        for name, group in run.model.settings.groups.items()
        if key in group.differences
    ]
    notes += [f"It is {listed(own, 3)}."] * bool(own)
    control = {
        "value": _text(key, value),
        "help": Settings.model_fields[key].description,
        "hint": _WHEN_EMPTY.get(key, ""),
        "note": " ".join(notes),
        "refused": refused,
        "fixed": bool(draft.scenario.start) and key in FIXED_AT_THE_START - {"generations"},
    }
    if key in _CHOICES:
        control["options"] = list(dict.fromkeys([*_options(draft, key), control["value"]]))
    elif key in _SLIDER_ENDS:
        numbers = [value] if isinstance(value, int | float) else []
        control["range"] = [min([0, *numbers]), max([_SLIDER_ENDS[key], *numbers])]
    return control


def _options(recipe: Recipe, key: str) -> dict[str, Any]:
    """The built-in names, after the scenario's own file, graph, function or list."""
    first = recipe.original(key)
    return {_text(key, first): first} | {name: name for name in _CHOICES[key]}


def _text(key: str, value: Any) -> str:
    if key not in _CHOICES:
        return "" if value is None else write_value(key, value).removesuffix(".0")
    if isinstance(value, str) and value in _CHOICES[key]:
        return value
    name = Path(value).name if isinstance(value, str | PathLike) else ""
    return name if name and name not in _CHOICES[key] else "your own"
