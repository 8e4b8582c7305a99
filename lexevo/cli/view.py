"""`lexevo view`: the live dashboard."""

from typing import Annotated

from typer import Option

from lexevo.cli.run import Scenario, Set, Start


def view(
    scenario: Scenario = None,
    settings: Set = None,
    seed: Annotated[int | None, Option(help="Drawn at random and shown, if not given.")] = None,
    start: Start = None,
    port: Annotated[int | None, Option(help="8765, or any free port, if not given.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Watch a community change, in a live dashboard. With no scenario, the village."""
    from lexevo.experiments.commands import parse_assignments
    from lexevo.viz.dashboard.launch import launch, recipe_for

    recipe = recipe_for(scenario, parse_assignments(settings or ()), seed, start)
    launch(recipe, port, browser=browser)
