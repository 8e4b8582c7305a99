"""`lexevo view`: the live dashboard."""

from typing import Annotated

from typer import Option

from lexevo.cli.run import Scenario, Set


def view(
    scenario: Scenario = None,
    settings: Set = None,
    seed: Annotated[int | None, Option(help="Drawn at random and shown, if not given.")] = None,
    port: Annotated[int | None, Option(help="8765, or any free port, if not given.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Watch a community change, in a live dashboard. With no scenario, the village."""
    from lexevo.experiments.commands import parse_assignments
    from lexevo.viz.dashboard.launch import launch

    launch(scenario, parse_assignments(settings or ()), seed=seed, port=port, browser=browser)
