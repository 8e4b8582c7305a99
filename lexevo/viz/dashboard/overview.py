"""The top of the page: what is being run, and how it stands."""

from pathlib import Path
from typing import Any

from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.descriptions import communities
from lexevo.viz.descriptions.languages import (
    KINDS_OF_CONSTRAINT,
    describe_language,
    terms_of,
)
from lexevo.viz.descriptions.measures import describe_measure

_FIGURES = {
    "leak_slope": ("leak slope", "z.3f"),
    "violation_rate": ("violation rate", ".1%"),
    "observed_expected": ("observed / expected", ".2f"),
    "agreement": ("agreement", ".1%"),
}


def introduction(run: LiveRun) -> dict[str, Any]:
    """A `lead` on what is violated, `more` on the model, and `notices` of what does nothing."""
    model, settings, scenario = run.model, run.first_settings, run.recipe.scenario
    community = [
        communities.describe_community(model.first_settings, model.first_network.size),
        communities.describe_groups(settings),
        communities.describe_speakers(settings),
    ]
    notices = settings.without_effect()
    if scenario.start:
        notices.append(
            f"This run branches from {Path(scenario.start).name} at generation "
            f"{run.first_generation:,}, which fixes its network, language and first words."
        )
    design = {
        "vary": scenario.vary,
        "points": scenario.points,
        "replicates": scenario.replicates > 1,
    }
    if unused := [key for key, given in design.items() if given]:
        notices.append(f"This is one run, without the scenario's {' and '.join(unused)}.")
    rate = describe_measure("violation_rate", terms_of(model.language))
    return {
        "lead": f"{describe_language(model.language)} {rate}",
        "more": [communities.MODEL, KINDS_OF_CONSTRAINT, " ".join(filter(None, community))],
        "notices": notices,
    }


def figures(run: LiveRun) -> list[dict[str, str]]:
    model, terms = run.model, terms_of(run.model.language)
    columns = model.datacollector.community_columns()
    measured = int(columns["generation"][-1])
    when = f" at {measured:,}" * (measured != model.generation)
    length = f"{model.generation:,} of {model.settings.generations:,}"
    return [
        {"name": "generation", "text": length, "help": ""},
        *(
            {
                "name": name + when,
                "text": "–" if model.died_out else format(columns[measure][-1], form),
                "help": describe_measure(measure, terms),
            }
            for measure, (name, form) in _FIGURES.items()
            if measure in columns
        ),
        {"name": "speakers", "text": f"{model.population.size:,}", "help": ""},
    ]
