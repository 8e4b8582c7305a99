"""What a report says of the simulation itself: its title, its first paragraphs and its events."""

from lexevo.community.groups import Group
from lexevo.community.networks import NetworkSettings
from lexevo.community.networks.network import counted
from lexevo.community.serialization import as_json
from lexevo.community.settings import Settings
from lexevo.experiments.design.points import CLASSES
from lexevo.experiments.design.scenarios import SCENARIOS
from lexevo.experiments.storage.manifest import point_settings
from lexevo.viz.descriptions import communities
from lexevo.viz.descriptions.events import Happening, describe_event, describe_timing
from lexevo.viz.descriptions.languages import describe_language, language_name
from lexevo.viz.descriptions.phrases import assignments, capital, listed
from lexevo.viz.report.conditions import cell, is_label, named
from lexevo.viz.report.page import Table
from lexevo.viz.report.study import SLOPE, Study

_MOST_LANGUAGES, _MOST_EVENTS, _MOST_CONDITIONS, _LONGEST_LIST = 3, 40, 3, 400
_MOST_UNFOLDED = 10
# These have sentences of their own, or decide only what is recorded.
_TOLD = {
    *NetworkSettings.model_fields,
    *("language", "concepts", "constraints", "learner", "aptness", "groups", "group_by", "events"),
    *("generations", "collect_every", "collect_speakers_every", "word_histories", "measures"),
}


def kind(study: Study) -> str:
    """The line above the title. A built-in scenario's name says nothing of what was changed."""
    name = study.info["scenario"]
    own = f" · {name}" if name and name not in SCENARIOS else ""
    return f"{'Sweep' if study.varied else 'Run'} report{own}"


def title(study: Study) -> str:
    names = [language_name(each) for each in study.languages if each]
    place = listed(names, 2) if len(names) == len(study.languages) else "a language"
    subject = (
        "The phonotactics of" if study.measure == SLOPE else f"{capital(study.terms.plural)} in"
    )
    subject += f" {place}"
    if settings := [cell(key) for key in study.varied if not is_label(key)] or study.varied:
        return f"{subject}, varying {listed(settings, 4)}"
    speakers = study.point(study.first_run)["resolved"]["speakers"]
    return f"{subject}, {'with one speaker' if speakers == 1 else f'among {speakers:,} speakers'}"


def introduction(study: Study) -> list[str]:
    languages = [describe_language(each) for each in study.languages[:_MOST_LANGUAGES] if each]
    if len(study.languages) > 1:
        languages = [text.replace("The language is", "One language is") for text in languages]
    if None in study.languages:
        languages.append("A language of these runs is no longer at hand, so it is not described.")
    sentences = [
        _community(study),
        communities.describe_speakers(study.settings, study.differing),
        "Groups, which may have settings of their own, differ between conditions."
        if {"groups", "group_by"} & study.differing
        else communities.describe_groups(study.settings),
        *(() if study.differing & CLASSES.keys() else study.own_code(study.first_run)),
        _other_settings(study),
        _length(study),
    ]
    return [communities.MODEL, *languages, " ".join(filter(None, sentences))]


def _from_to(numbers: list[int]) -> str:
    return " to ".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)}))


def _community(study: Study) -> str:
    resolved = [point["resolved"] for point in study.points.values()]
    sizes = [each["speakers"] for each in resolved]
    words = f"Each speaker knows {_from_to([each['concepts'] for each in resolved])} compounds."
    differing = study.differing & NetworkSettings.model_fields.keys()
    if study.info["start"]:
        speakers = counted(sizes[0], "speaker")
        return f"The community began with {speakers}, on the checkpoint's network. {words}"
    if not differing:
        return f"{communities.describe_community(study.settings, sizes[0])} {words}"
    text = f"Communities have {_from_to(sizes)} speakers, "
    if differing == {"speakers"}:
        return f"{text}{communities.describe_network(study.settings, max(sizes))}. {words}"
    networks = [point_settings(study.info, number)["network"] for number in study.points]
    karate = f" “karate” is {communities.KARATE}." * ("karate" in networks)
    return f"{text}on networks that differ between conditions.{karate} {words}"


def _other_settings(study: Study) -> str:
    usual = as_json(Settings())
    own = {
        key: value
        for key, value in study.settings.items()
        if key not in _TOLD | study.differing and value != usual.get(key)
    }
    text = assignments(own) if len(assignments(own)) <= _LONGEST_LIST else ", ".join(own)
    return f"Other settings that differ from the paper's are {text}." if own else ""


def _length(study: Study) -> str:
    lengths = _from_to([point_settings(study.info, n)["generations"] for n in study.points])
    length = f"{lengths} generation{'s' * (lengths != '1')}"
    runs = counted(study.info["replicates"], "run")
    text = f"There {'is' if runs == '1 run' else 'are'} {runs} of {length}"
    text += f" in each of {len(study.info['points']):,} conditions" * (
        len(study.info["points"]) > 1
    )
    if start := study.results.start:
        text += f", continued from a checkpoint at generation {start.generation:,}"
    if events := sum(each.number > 0 for each in study.timeline):
        text += f", with {counted(events, 'event')} that the plots mark by number"
    return text + "."


def varied(study: Study) -> list[Table]:
    """What each varied setting means."""
    rows = []
    for key in (key for key in study.varied if not is_label(key)):
        root, *steps = key.split(".")
        of_group = root == "groups" and len(steps) > 1
        field = Group.model_fields.get(steps[1]) if of_group else Settings.model_fields.get(root)
        rows += [[cell(key), field.description]] if field and field.description else []
    return [Table(["Varied setting", "Meaning"], rows, text_columns=2)] if rows else []


def events(study: Study) -> list[Table | str]:
    """The events that took place, in words and under their numbers in the plots."""
    planned = sum(len(point_settings(study.info, n)["events"]) for n in study.points)
    missed = planned > sum(len(each.points) for each in study.timeline if each.number)
    note = ["An event of the scenario lay outside the generations that were run."] * missed
    if not (shown := study.timeline[:_MOST_EVENTS]):
        return [*note]
    rows = [
        [f"{each.number}. {describe_timing(each.record)}", describe_event(each.record)]
        for each in shown
    ]
    headings = ["Event", "What happens"]
    if any(len(each.points) < len(study.points) for each in shown):
        headings.append("Conditions")
        rows = [[*row, _where(study, each)] for row, each in zip(rows, shown, strict=True)]
    caption = "An event takes place at the start of its generation."
    if any(len(each.generations) > 1 for each in shown):
        caption += " Ticks above the axis of generations show where one recurs."
    if len(shown) < len(study.timeline):
        caption += f" These are the first {len(shown)} of {len(study.timeline):,}."
    folded = f"The {len(study.timeline):,} events" * (len(rows) > _MOST_UNFOLDED)
    return [Table(headings, rows, caption, folded, len(headings)), *note]


def _where(study: Study, event: Happening) -> str:
    if len(event.points) == len(study.points):
        return "all"
    if len(event.points) > _MOST_CONDITIONS:
        return f"{len(event.points):,} of {len(study.points):,}"
    runs = study.ends.set_index("run").astype(object)
    return "; ".join(named(runs.loc[study.first_runs[n]], study.varied) for n in event.points)
