"""What an event does, and when."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from lexevo.community.networks.network import counted
from lexevo.community.serialization import as_json
from lexevo.experiments.storage.manifest import point_settings
from lexevo.viz.descriptions.phrases import assignments, capital, listed, value_text

Record = Mapping[str, Any]
_TIMING = ("generation", "every", "until")
_WORDS_BROUGHT = {
    "start": "speaking as their group did at the start",
    "new": "with words of their own",
    "local": "taking their neighbours' words",
}
_ATTACHED = {
    "random": "",
    "preferential": ", linked above all to well-linked speakers",
    "neighborhood": ", linked to one speaker and its neighbours",
}


class Happening(NamedTuple):
    """An event that took place, and the positions of the `points` of a sweep that had it."""

    number: int
    record: Record
    generations: range
    points: list[int]


def timeline(points: Iterable[tuple[Sequence[Any], int]]) -> list[Happening]:
    """The events that took place, numbered from 1 in order of time.

    Each point gives its events, and its last generation.
    """
    found: dict[tuple[str, int], Happening] = {}
    for point, (events, last) in enumerate(points):
        copies = Counter[str]()
        for record in map(as_json, events):
            copies[text := json.dumps(record)] += 1
            if times := event_generations(record, 0, last):
                known = found.setdefault((text, copies[text]), Happening(0, record, times, []))
                known.points.append(point)
                longest = max(times, known.generations, key=len)
                found[text, copies[text]] = known._replace(generations=longest)
    in_order = sorted(found.values(), key=lambda each: each.generations[0])
    return [each._replace(number=number) for number, each in enumerate(in_order, 1)]


def timeline_of(results: Any) -> list[Happening]:
    """The events of some results' finished runs. Any branching from a checkpoint is number 0."""
    info, final, start = results.info, results.final, results.start
    lasts = final["generation"].groupby([info["runs"][run]["point"] for run in final["run"]]).max()

    def events(point: int) -> list[Record]:
        own = point_settings(info, point)["events"]
        # The past of a branch has the checkpoint's events, even if the branch no longer lists them.
        past = (
            [each for each in start.header["settings"]["events"] if each not in own]
            if start
            else []
        )
        return [*filter(None, (_cut_short(each, start.generation) for each in past)), *own]

    found = timeline((events(point), lasts.get(point, -1)) for point in range(len(info["points"])))
    if not start:
        return found
    record, time = {"generation": start.generation, "action": "branch"}, start.generation
    return [Happening(0, record, range(time, time + 1), lasts.index.tolist()), *found]


def _cut_short(event: Record, last: int) -> Record | None:
    times = event_generations(event, 0, last)
    return {**event, "until": times[-1]} if times else None


def event_generations(event: Any, first: int, last: int) -> range:
    """The generations in which it happens, in a run from `first` to `last`.

    A run from a checkpoint begins after the events of its first generation.
    """
    record, first, last = as_json(event), int(first), int(last)
    start, every = record["generation"], record.get("every")
    until = record.get("until") if every else start
    times = range(start, 1 + (last if until is None else min(until, last)), every or 1)
    return times[max(0, (first - start) // times.step + 1) :] if first else times


def describe_timing(event: Any) -> str:
    """As in "At generation 40", or "Every 10 generations from generation 40 to 90"."""
    record = as_json(event)
    if not (every := record.get("every")):
        return f"At generation {record['generation']:,}"
    interval = "Every generation" if every == 1 else f"Every {every:,} generations"
    until = "" if record.get("until") is None else f" to {record['until']:,}"
    return f"{interval} from generation {record['generation']:,}{until}"


def describe_event(event: Any) -> str:
    """A sentence on what happens, such as that every link between groups is cut."""
    return capital(_clause(as_json(event))) + "."


def summarize_event(event: Any) -> str:
    """Its timing and what happens, in one sentence."""
    return f"{describe_timing(event)}, {_clause(as_json(event))}."


def _clause(event: Record) -> str:
    parts = f"speakers who differ in {event['by']}" if event.get("by") else "groups"
    match event["action"]:
        case "set":
            changes = listed(_change(*item) for item in event["settings"].items())
            return (changes or "nothing changes") + _group(event, " for")
        case "branch":
            return "the runs branch from one checkpoint, and go on under their own settings"
        case "rewire":
            share = "all" if event["share"] == 1 else f"{_percent(event['share'])} of the"
            return f"{share} links are shuffled, and each speaker keeps its number of links"
        case "reconnect":
            only = ", if the speaker shares more words with that stranger"
            text = f"each link has a {_percent(event['share'])} chance of moving to a stranger"
            return text + only * event["follow_agreement"]
        case "split":
            return f"every link between {parts} is cut"
        case "join" if event["links"] is None:
            return "the links with which the run began are restored"
        case "join":
            return f"{parts} are joined by {counted(event['links'], 'new link')}"
        case "migrate":
            route = _group(event, " from", "origin") + _group(event, " to", "destination")
            how = "trading places with others" if event["swap"] else "as copies that replace others"
            return f"migration moves {counted(event['count'], 'speaker')}{route}, {how}"
        case "grow":
            return f"births add {_how_many(event)}{_group(event, ' to')}{_ties(event)}"
        case "immigrate":
            arrivals = f"immigration adds {_how_many(event)}{_group(event, ' to')}"
            return f"{arrivals}, {_WORDS_BROUGHT[event['words']]}{_ties(event)}"
        case "decline":
            whose = _group(event, "").strip() or "the community"
            share = f"{_percent(event['share'])} of its speakers" if event["count"] is None else ""
            who = "the oldest first" if event["by"] == "age" else "at random"
            return f"{whose} loses {share or _how_many(event)}, {who}"
        case "introduce":
            return _introduction(event)
        case "borrow":
            kind = f"of the class {event['word_class']}" if event["word_class"] else ""
            loans = f"{counted(event['count'], 'loanword')} {kind or 'with a violation inside'}"
            return f"borrowing adds {loans} to the words that children hear{_group(event, ' in')}"
    options = {key: value for key, value in event.items() if key not in (*_TIMING, "action")}
    called = f"the function {value_text(event['action'])} is called"
    return called + f" with {assignments(options)}" * bool(options)


def _change(key: str, value: Any) -> str:
    if key == "constraints" and value in ("sensitive", "blind"):
        return f"new learners have only the structure-{value} constraints"
    return f"the setting {key} becomes {value_text(value)}"


def _introduction(event: Record) -> str:
    nodes = event["node"] if isinstance(event["node"], list) else [event["node"]]
    speakers = f" to speaker{'s' * (len(nodes) > 1)} {listed(map(value_text, nodes))}"
    concept = "every concept" if event["concept"] == "all" else f"concept {event['concept']}"
    word = f"a new word of the class {event['word_class']} for {concept}"
    return f"{word} is given{_group(event, ' to') or speakers}"


def _group(event: Record, preposition: str, key: str = "group") -> str:
    return "" if event.get(key) is None else f"{preposition} the group “{event[key]}”"


def _how_many(event: Record) -> str:
    if event["count"] is None:
        return f"{_percent(event['share'])} more speakers"
    return counted(event["count"], "speaker")


def _ties(event: Record) -> str:
    links = "" if event["links"] is None else f", with {counted(event['links'], 'link')} each"
    return _ATTACHED[event["attach"]] + links + _group(event, ", finding neighbours in", "among")


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"
