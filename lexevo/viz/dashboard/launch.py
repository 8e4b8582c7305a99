"""Open the dashboard from a script, a notebook or the command line."""

import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, cast

from lexevo.community.model import SpeakerClasses, SpeechCommunity
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.scenarios import Scenario, load_scenario
from lexevo.experiments.execution.progress import Progress, on_compiling
from lexevo.files.reading import FilePath
from lexevo.randomness import resolve_seed
from lexevo.viz.dashboard.recipe import Recipe

_EXTRA = ("solara", "altair", "ipyvuetify", "starlette", "uvicorn")


def view(
    scenario: FilePath | Scenario | None = None,
    *,
    speaker_class: SpeakerClasses = Speaker,
    model_class: type[SpeechCommunity] = SpeechCommunity,
    seed: int | None = None,
    port: int | None = None,
    browser: bool = True,
    **settings: Any,
) -> Any:
    """Watch a community in the live dashboard. Every setting is a keyword.

    With no scenario the network is the village's, unless `network` or the `model_class` sets it.
    In a notebook this
    returns a widget. Elsewhere it serves the page on loopback until Ctrl-C, at `port` or else at a
    free one, and opens it in the `browser`.

    >>> lexevo.view(network="small-world", speakers=200, speaker_class=Purist)
    """
    return launch(
        scenario, settings, speaker_class, seed, port, browser=browser, model_class=model_class
    )


def launch(
    source: FilePath | Scenario | None,
    settings: Mapping[str, Any],
    speaker_class: SpeakerClasses = Speaker,
    seed: int | None = None,
    port: int | None = None,
    *,
    browser: bool,
    model_class: type[SpeechCommunity] = SpeechCommunity,
) -> Any:
    if not all(map(find_spec, _EXTRA)):
        raise InputError(
            "The dashboard needs the view extra. In lexevo's folder, run: pip install '.[view]'"
        )
    if port is not None and not (isinstance(port, int) and 0 <= port < 2**16):
        raise InputError(f"A port is a whole number from 0 to 65535, not {port!r}.")
    if source is None and "network" not in settings:
        bare = Recipe("", Settings(), 0, speaker_class, model_class).with_class_settings()
        source = None if "network" in bare.set_by_class else "village"
    scenario = load_scenario(source, settings)
    seed = resolve_seed(scenario.seed if seed is None else seed)
    recipe = Recipe(scenario.name, scenario.settings, seed, speaker_class, model_class)
    recipe = recipe.with_class_settings()
    # Wrong input is refused here, and the kernels are compiled before the page waits for them.
    with on_compiling(Progress(shown=True).compiling):
        recipe.build()
        SpeechCommunity(network="karate", rng=0).step()

    if _in_notebook():
        from lexevo.viz.dashboard.page import Dashboard

        # A widget, because Solara's own way to show a component calls on Solara's site.
        return cast(Any, Dashboard).widget(first=recipe)
    from lexevo.viz.dashboard.server import listen, serve

    with listen(port) as listener:
        return serve(recipe, listener, open_browser=browser)


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
