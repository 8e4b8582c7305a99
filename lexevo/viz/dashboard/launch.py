"""Open the dashboard from a script, a notebook or the command line."""

import sys
from importlib.util import find_spec
from typing import Any

from lexevo.community.model import SpeakerClasses, SpeechCommunity
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.points import CLASSES
from lexevo.experiments.design.scenarios import Scenario, load_scenario
from lexevo.experiments.execution.progress import Progress, on_compiling
from lexevo.files.reading import FilePath
from lexevo.seeds import resolve_seed
from lexevo.viz.dashboard.controls import SEED_LIMIT
from lexevo.viz.dashboard.recipe import Recipe


def view(
    scenario: FilePath | Scenario | None = None,
    *,
    speaker_class: SpeakerClasses = Speaker,
    model_class: type[SpeechCommunity] = SpeechCommunity,
    seed: int | None = None,
    start: FilePath | None = None,
    port: int | None = None,
    browser: bool = True,
    **settings: Any,
) -> Any:
    """Watch a community in the live dashboard.

    In a notebook this returns a widget, whose `community` is the model on show. Elsewhere it
    serves the page on loopback until Ctrl-C, and prints its address.

    Args:
        scenario: A built-in name or a TOML file. Without one it is the village, unless `network`,
            `start` or the `model_class` gives the network.
        speaker_class: Your subclass of `Speaker`, as `SpeechCommunity` takes it.
        model_class: Your subclass of `SpeechCommunity`.
        seed: The run is that of `SpeechCommunity(rng=seed)`. If it is not given, the scenario's
            seed is used, or else one is drawn.
        start: A checkpoint from which the run branches.
        port: The port of the server. By default it is 8765, or any free one if that is taken.
        browser: Whether to open the page in a browser.
        **settings: Settings that replace the scenario's.

    >>> lexevo.view(network="small-world", speakers=200)  # doctest: +SKIP
    """
    code = {"speaker_class": speaker_class, "model_class": model_class}
    return launch(recipe_for(scenario, settings, seed, start, code), port, browser=browser)


def recipe_for(
    source: FilePath | Scenario | None,
    settings: dict[str, Any],
    seed: int | None,
    start: FilePath | None = None,
    code: dict[str, Any] | None = None,
) -> Recipe:
    # A subclass of the model may pass speakers of its own, so defaults stay out.
    code = {key: value for key, value in (code or {}).items() if value is not CLASSES[key]}
    if source is None and start is None and "network" not in settings:
        bare = Recipe(load_scenario(), 0, code).with_class_settings()
        source = None if "network" in bare.set_by_class else "village"
    scenario = load_scenario(source, settings, start=start)
    if (seed := resolve_seed(scenario.seed if seed is None else seed)) >= SEED_LIMIT:
        raise InputError("The dashboard takes a seed below 2⁶³, so that its results can hold it.")
    return Recipe(scenario, seed, code).with_class_settings()


def launch(recipe: Recipe, port: int | None, *, browser: bool) -> Any:
    if port is not None and not (isinstance(port, int) and 0 <= port < 2**16):
        raise InputError(f"A port is a whole number from 0 to 65535, not {port!r}.")
    if _in_notebook() and not find_spec("anywidget"):
        raise InputError(
            "In a notebook, the dashboard needs the view extra. In lexevo's folder, run: "
            "pip install '.[view]'"
        )
    # Wrong input is refused here, and the kernels are compiled before the page waits for them.
    with on_compiling(Progress(shown=True).compiling):
        recipe.build()
        SpeechCommunity(network="karate", rng=0).step()

    if _in_notebook():
        from lexevo.viz.dashboard.widget import Dashboard

        return Dashboard(recipe)
    from lexevo.viz.dashboard.server import serve

    return serve(recipe, port, open_browser=browser)


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
