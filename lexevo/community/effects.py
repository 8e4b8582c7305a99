"""Which settings can have no effect, given the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from operator import methodcaller
from typing import Any

from lexevo.community.events import Borrow
from lexevo.community.networks import FAMILIES, network_size
from lexevo.community.networks.families import FAMILY_OPTIONS
from lexevo.community.networks.settings import family_of
from lexevo.languages.loading import load_language
from lexevo.maxent.learners import LEARNER_OPTIONS, learners_that_read
from lexevo.sentences import joined


class _Situation:
    """One group's settings at one stage of a run."""

    def __init__(self, settings: Any, first: bool) -> None:
        self.settings, self._first = settings, first

    @cached_property
    def arrivals(self) -> bool:
        sequence = isinstance(self.settings.network, tuple)
        return sequence or any(e.changes in ("arrivals", "anything") for e in self.settings.events)

    @cached_property
    def company(self) -> bool:
        return self.arrivals or network_size(self.settings) > 1

    @property
    def births(self) -> bool:
        return bool(self.settings.lifespan or self.settings.turnover)

    @property
    def relearns(self) -> bool:
        return self.births and not self.settings.keeps_grammar

    @property
    def learns(self) -> bool:
        return self.relearns or (self.settings.weights is None and (self._first or self.arrivals))

    @property
    def talks(self) -> bool:
        return self.settings.encounters > 0 and self.company

    @property
    def coins(self) -> bool:
        return self.settings.coinages_in_all(1) > 0 and not self.settings.zealot

    def learns_with(self, key: str) -> bool:
        return self.learns and self.settings.learner_reads(key)

    @property
    def uses_frequencies(self) -> bool:
        return self.talks or (self.learns and self.settings.learn_from == "tokens")

    def family_reads(self, key: str) -> bool:
        family = family_of(self.settings)
        return family is not None and key in family.reads

    def drawn_at_random(self) -> bool:
        family = family_of(self.settings)
        return self.settings.rewired or (family is not None and family.is_random)


def _families_that_read(key: str) -> str:
    return "network = " + joined((name for name in FAMILIES if key in FAMILIES[name].reads), "or")


_LEARNING = "a grammar that is learned, and not given or frozen"
_TALK = "encounters among two speakers or more"
_COINAGE = "coinages by speakers who are not zealots"
# For each key: what it needs, and whether a situation has that.
_NEEDS: dict[str, tuple[str, Callable[[_Situation], Any]]] = {
    **dict.fromkeys(
        ("learner", "bottleneck", "learn_from", "monomorphemes"), (_LEARNING, lambda s: s.learns)
    ),
    **{
        key: (f"{learners_that_read(key)}, and {_LEARNING}", methodcaller("learns_with", key))
        for key in LEARNER_OPTIONS
    },
    "frozen": ("births", lambda s: s.births),
    "turnover": ("leaving lifespan unset", lambda s: not s.settings.lifespan),
    "teachers": (
        "births among two speakers or more who are not zealots",
        lambda s: s.births and not s.settings.zealot and s.company,
    ),
    **dict.fromkeys(("pairing", "talkativeness"), (_TALK, lambda s: s.talks)),
    "encounters": ("two speakers or more", lambda s: s.company),
    "encounter_selection": (
        f"{_TALK} who are not zealots",
        lambda s: s.talks and not s.settings.zealot,
    ),
    "prestige": (
        f"{_TALK}, or teachers other than the parent",
        lambda s: s.talks or (s.births and s.settings.teachers != "parent" and s.company),
    ),
    **dict.fromkeys(
        ("coinage_selection", "coinage_source", "inventiveness"), (_COINAGE, lambda s: s.coins)
    ),
    "frequencies": (f"{_TALK}, or learning from tokens", lambda s: s.uses_frequencies),
    "zipf_exponent": (
        f"frequencies = zipf, and {_TALK} or learning from tokens",
        lambda s: s.settings.frequencies == "zipf" and s.uses_frequencies,
    ),
    **{
        key: (_families_that_read(key), methodcaller("family_reads", key)) for key in FAMILY_OPTIONS
    },
    **dict.fromkeys(
        ("share_network", "connected"),
        ("a network that is drawn at random", _Situation.drawn_at_random),
    ),
}


def _situations(settings: Any, group: str | None, key: str) -> Iterator[_Situation]:
    """Wherever the community's value of a key, or one group's own, is in force."""
    for number, stage in enumerate(settings.stages()):
        heirs = [name for name, own in stage.groups.items() if key not in own.differences]
        for name in [group] if group else [None, *heirs]:
            yield _Situation(stage.for_group(name), first=number == 0)


def unused(settings: Any, keys: Iterable[str]) -> dict[str, str]:
    """Those of the keys that can do nothing, each with what it needs. A group's key is dotted."""
    found = {}
    for dotted in keys:
        group, _, key = dotted.removeprefix("groups.").rpartition(".")
        if group and group not in settings.groups:
            continue
        if key == "lowest" and group and settings.groups[group].by == "random":
            found[dotted] = "a centrality in by"
        elif key in _NEEDS and not any(map(_NEEDS[key][1], _situations(settings, group, key))):
            found[dotted] = _NEEDS[key][0]
    return found


def _given(settings: Any) -> Iterator[str]:
    defaults = type(settings).model_fields
    for stage in settings.stages():
        for key in sorted(stage.model_fields_set & _NEEDS.keys()):
            if getattr(stage, key) != defaults[key].default:
                yield key
        for name, group in stage.groups.items():
            yield from [f"groups.{name}.lowest"] * group.lowest
            for key, value in group.differences.items():
                yield from [f"groups.{name}.{key}"] * bool(value != getattr(stage, key))


def _unused_frequencies(settings: Any) -> list[str]:
    """This also refuses attested frequencies that the language lacks, before the run starts."""
    language, stages = load_language(settings.language), settings.stages()
    if any(stage.frequencies == "attested" for stage in stages):
        language.attested_frequencies(settings.concepts)
    elif language.frequencies is not None and "frequencies" not in stages[-1].model_fields_set:
        return [
            "The language's frequency_column has no effect without frequencies = attested. To do "
            "without it, set frequencies = uniform."
        ]
    return []


def problems(settings: Any) -> list[str]:
    needs: Mapping[str, str] = unused(settings, dict.fromkeys(_given(settings)))
    found = [f"{key} has no effect without {needed}." for key, needed in needs.items()]
    found += _unused_frequencies(settings)
    for event in settings.events:
        if event.generation > settings.generations:
            found.append(f"An event comes after the last generation, {settings.generations:,}.")
        elif isinstance(event, Borrow):
            group = event.group if event.group in settings.groups else None
            heard = (
                s.learns if event.generation == 0 or s.arrivals else s.relearns
                for s in _situations(settings, group, "")
            )
            if not any(heard):
                found.append("Loans have no effect without speakers who learn after they come.")
    return list(dict.fromkeys(found))
