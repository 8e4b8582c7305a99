"""A control for each of the main settings."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import solara
from solara import v

from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.settings import DEFAULT_DEGREE, DEFAULT_SPEAKERS
from lexevo.community.settings import Settings
from lexevo.languages.language import CONSTRAINT_SETS
from lexevo.languages.loading import LANGUAGES
from lexevo.maxent.learners import LEARNERS
from lexevo.viz.dashboard.elements import Entry, tag
from lexevo.viz.dashboard.recipe import Recipe

Change = Callable[[str, Any], None]


@solara.component
def Controls(recipe: Recipe, change: Change) -> Any:
    def field(key: str, control: Any, css: str) -> Any:
        known = Settings.model_fields.get(key)
        if key in recipe.set_by_class:
            return None
        return tag("div", control, css=css, title=(known and known.description) or "").key(key)

    def choice(key: str, names: Iterable[str], css: str = "") -> Any:
        return field(key, Choice(recipe, key, tuple(names), change), css)

    def number(key: str, unset: object = "") -> Any:
        text = "" if recipe[key] is None else str(recipe[key]).removesuffix(".0")
        entry = Entry(key, text, lambda text: change(key, text or None), str(unset))
        return field(key, entry, "half")

    def slider(key: str, most: float) -> Any:
        return field(key, Slider(recipe, key, most, change), "slider")

    sizes = {"speakers": DEFAULT_SPEAKERS, "degree": DEFAULT_DEGREE}
    sections = {
        "Community": [
            choice("network", FAMILIES),
            *(number(key, unset) for key, unset in sizes.items() if recipe.applies(key)),
            *([] if recipe["lifespan"] else [slider("turnover", 1)]),
            number("lifespan", "by turnover"),
        ],
        "Grammar": [
            choice("language", LANGUAGES),
            choice("learner", LEARNERS, "half"),
            choice("constraints", CONSTRAINT_SETS, "half"),
            slider("coinage_selection", 2),
            slider("encounter_selection", 2),
        ],
        "Meaning": [slider("aptness", 3), number("obsolescence", "aptness / 100")],
        "Run": [
            number("initial_rate", "the language's"),
            number("generations", Settings.model_fields["generations"].default),
            number("seed"),
        ],
    }
    return tag(
        "div",
        *(
            tag("div", tag("h3", title), tag("div", *filter(None, fields), css="lexevo-fields"))
            for title, fields in sections.items()
            if any(fields)
        ),
    )


@solara.component
def Choice(recipe: Recipe, key: str, names: tuple[str, ...], change: Change) -> Any:
    """The built-in names, after the scenario's own file, graph, function or list."""
    first = getattr(recipe.scenario, key)
    options: dict[str, Any] = {name: name for name in names}
    if not (isinstance(first, str) and first in names):
        name = Path(first).name if isinstance(first, str | PathLike) else ""
        options = {name if name and name not in names else "your own": first} | options
    chosen = next(n for n, value in options.items() if value is recipe[key] or value == recipe[key])
    return v.Select(
        label=key,
        items=list(options),
        v_model=chosen,
        on_v_model=lambda name: change(key, options[name]),
        dense=True,
        hide_details=True,
    )


@solara.component
def Slider(recipe: Recipe, key: str, most: float, change: Change) -> Any:
    """It reports only when let go, since each report builds a community."""
    first = getattr(recipe.scenario, key)
    position, set_position = solara.use_state(None)
    slider = v.Slider(
        v_model=recipe[key] if position is None else position,
        on_v_model=set_position,
        min=min(0, first),
        max=max(most, first),
        step=0.01,
        dense=True,
        hide_details=True,
        attributes={"aria-label": key},
    )

    v.use_event(slider, "change", lambda _widget, _event, value: change(key, value))
    return tag("div", tag("p", key, tag("b", f"{recipe[key]:g}")), slider)
