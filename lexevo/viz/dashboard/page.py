"""The page: SolaraViz's controller and update signal, with our own controls and panels."""

import threading
import warnings
from pathlib import Path
from typing import Any

import solara
from solara import v

from lexevo.experiments.theory import Prediction
from lexevo.viz import look
from lexevo.viz.dashboard.controls import Controls
from lexevo.viz.dashboard.elements import tag
from lexevo.viz.dashboard.live import LiveRun, explain
from lexevo.viz.dashboard.panels import CONCEPT, SPEAKER, TABS, Focus, Panels
from lexevo.viz.dashboard.recipe import Recipe

with warnings.catch_warnings():
    # Solara finds fault with a part of Mesa 3.3 that is not used here.
    warnings.filterwarnings("ignore", ".*ComponentsView")
    from mesa.visualization.solara_viz import ModelController
    from mesa.visualization.utils import update_counter

_COLORS = {"ink": look.INK, "muted": look.MUTED, "faint": look.FAINT, "blue": look.BLUE}
_STYLE = f".lexevo {{ {' '.join(f'--{name}: {color};' for name, color in _COLORS.items())} }}\n"
_STYLE += Path(__file__).with_name("page.css").read_text(encoding="utf-8")
_STRIDES = [1, 2, 5, 10, 20, 50]
_PAUSE_MILLISECONDS = 15


@solara.component
def Dashboard(first: Recipe) -> Any:
    """SolaraViz itself applies a control only on Reset, and fails if the model refuses it."""
    drawn = solara.use_memo(threading.Event, [])
    current = solara.use_reactive(solara.use_memo(lambda: LiveRun(recipe=first, drawn=drawn), []))
    recipe = solara.use_reactive(first)
    refusal, set_refusal = solara.use_state("")
    endings, set_endings = solara.use_state(0)
    stride = solara.use_reactive(1)
    pause = solara.use_reactive(_PAUSE_MILLISECONDS)
    threaded = solara.use_reactive(False)
    # The controller would play on after the page has closed, and keep the process alive.
    solara.use_effect(lambda: lambda: current.peek().stop(), [])

    def change(key: str, value: Any) -> None:
        # During play, two changes can come between renders, so this reads the latest.
        wanted = recipe.value = recipe.peek().changed(key, value)
        try:
            run = LiveRun(recipe=wanted, drawn=drawn)
        except Exception as error:
            set_refusal(f"{explain(error)}\nThe run below is the one from before this change.")
            return
        set_refusal("")
        ended, current.value = not current.value.running, run
        # The controller stays disabled once a run has ended, so the next run gets a new one.
        set_endings(lambda count: count + ended)

    controller = ModelController(
        current,
        model_parameters={"recipe": current.value.recipe, "drawn": drawn},
        play_interval=pause,
        render_interval=stride,
        use_threads=threaded,
    ).key(f"controller {endings}")
    speed = v.Select(
        label="generations a step",
        items=_STRIDES,
        v_model=stride.value,
        on_v_model=stride.set,
        dense=True,
        hide_details=True,
    )
    sidebar = tag(
        "aside",
        tag("h1", "lexevo"),
        tag("p", first.name or "How grammars shape a lexicon"),
        tag("div", controller, css="lexevo-player"),
        tag("div", tag("div", speed), css="lexevo-fields mt-2"),
        Controls(recipe.value, change),
    )
    views = Views(current.value, *use_theory(current.value), refusal, drawn)
    return tag("div", solara.Style(_STYLE), sidebar, views, css="lexevo")


def use_theory(run: LiveRun) -> tuple[Prediction | None, bool]:
    """The prediction, which can take seconds, and whether it is still awaited."""
    # Each thread waits for the last, and gives up if a later run has come meanwhile.
    task = solara.use_thread(lambda: (run, run.theory()), [run], intrusive_cancel=False)
    if task.value and task.value[0] is run:
        return task.value[1], False
    return None, not task.error


@solara.component
def Views(
    run: LiveRun, theory: Prediction | None, awaited: bool, refusal: str, drawn: threading.Event
) -> Any:
    update_counter.get()
    drawn.clear()
    solara.use_effect(drawn.set)
    chosen, set_focus = solara.use_state(Focus())

    with run.lock:
        focus = chosen.within(run)
        panels = Panels(run, focus, set_focus)
        run.watch(focus.concept)
        if focus.tab == SPEAKER:
            view = panels.speaker()
        elif focus.tab == CONCEPT:
            view = panels.concept()
        else:
            view = panels.community(theory, awaited)
        figures = _figures(run)
    tabs = v.Tabs(
        children=[v.Tab(children=[name]) for name in TABS],
        v_model=focus.tab,
        on_v_model=lambda tab: panels.look_at(tab=tab),
        height=40,
    )
    problems = [solara.Error(text) for text in (refusal, run.failure, focus.mistake) if text]
    return tag("main", figures, tag("div", *problems), tabs, view.key(TABS[focus.tab]))


def _figures(run: LiveRun) -> Any:
    model = run.model
    measures = {
        name: column[-1] for name, column in model.datacollector.community_columns().items()
    }
    figures = {
        "generation": f"{model.generation:,} of {model.settings.generations:,}",
        "violation rate": f"{measures['violation_rate']:.1%}",
        "observed / expected": f"{measures['observed_expected']:.2f}",
        "agreement": f"{measures['agreement']:.1%}",
    }
    if model.died_out:
        figures |= dict.fromkeys(list(figures)[1:], "–")
    figures["speakers"] = f"{len(model.speakers):,}"
    cells = (tag("div", tag("p", name), tag("b", text)) for name, text in figures.items())
    return tag("div", *cells, css="lexevo-figures")
