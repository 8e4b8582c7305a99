"""The views of a run: the community, one speaker and one concept."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lexevo.community.networks.network import counted
from lexevo.community.words import Word
from lexevo.errors import InputError, unknown
from lexevo.experiments.theory import Prediction
from lexevo.viz.browser import networks as drawing
from lexevo.viz.dashboard import charts
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.synonyms import OTHER_COLOR, Synonyms
from lexevo.viz.descriptions.languages import terms_of
from lexevo.viz.descriptions.measures import describe_measure
from lexevo.viz.masking import masked

TABS = ("Community", "Speaker", "Concept")
Card = dict[str, Any]
_WORDS_SHOWN = 30


@dataclass(frozen=True)
class Focus:
    """What is being looked at.

    `speaker` is a label, since positions change as others leave. None means the first speaker.
    """

    tab: str = TABS[0]
    speaker: str | None = None
    concept: int = 0
    page: int = 0
    by_age: bool = False

    def moved(self, run: LiveRun, part: str, text: str) -> "Focus":
        """The focus after a click or an entry in the page."""
        match part:
            case "tab" if text in TABS:
                return replace(self, tab=text)
            case "colour":
                return replace(self, by_age=text == "age")
            case "page":
                return replace(self, page=max(0, self.page + (1 if text == "next" else -1)))
            case "speaker":
                run.model.network.index(text)
                return replace(self, tab="Speaker", speaker=text)
            case "disputed":
                return replace(self, concept=run.disputed_concept())
            case "concept":
                if not (text.isdecimal() and len(text) < 20):
                    raise InputError(f"A concept is a whole number, not {text!r:.80}.")
                return replace(self, tab="Concept", concept=run.model.vocabulary.concept(int(text)))
        raise unknown("view", text, TABS)

    def within(self, run: LiveRun) -> "Focus":
        """This focus, in a community that may have fewer concepts than the last."""
        concepts = run.model.vocabulary.size
        page = min(self.page, (concepts - 1) // _WORDS_SHOWN)
        return replace(self, concept=self.concept if self.concept < concepts else 0, page=page)


class Panels:
    """`theory` is a prediction, or the sentence that stands in its place."""

    def __init__(self, run: LiveRun, focus: Focus, theory: Prediction | str) -> None:
        self.run, self.model, self.focus, self.theory = run, run.model, focus, theory
        self.terms = terms_of(run.model.language)

    def view(self) -> dict[str, Any]:
        """The chosen tab's `network`, and the `cards` beside it."""
        words = self.run.watch(self.focus.concept)
        if self.focus.tab == "Concept":
            network, cards = self._concept(words)
        else:
            network, cards = self._speaker() if self.focus.tab == "Speaker" else self._community()
        return {"tab": self.focus.tab, "network": network, "cards": cards}

    def _community(self) -> tuple[Card, list[Card]]:
        run, model, groups = self.run, self.model, charts.group_table(self.run)
        theory = None if isinstance(self.theory, str) else self.theory
        note = str(self.theory)
        if theory:
            note = f"The theory expects {theory.expected_rate:.1%} in the long run."
            note += f" Outside its assumptions: {' '.join(theory.outside)}" * bool(theory.outside)
        if (
            hidden := len(model.group_names) > 1
            and len(model.group_names) - groups["group"].nunique()
        ):
            note += f" The charts leave out {counted(hidden, 'group')}."
        trajectory = charts.trajectory(run, theory, groups)
        cards = [_card("Trajectory", "Violation rate through time", note, chart=trajectory)]
        cards[0]["events"] = charts.events(run)
        if not model.died_out:
            note = describe_measure("weight", self.terms) + " Point at a constraint to read it."
            note += " A speaker who lacks a constraint counts as zero." * (not groups.empty)
            bars = charts.mean_weights(run, groups)
            cards.append(_card("Weights", "Mean constraint weights", note, bars=bars))
            cards += self._ages()
        if np.ptp(model.datacollector.community_columns()["members"]):
            chart = charts.through_time(run, "members", groups, whole=True)
            cards.append(_card("Speakers", "Speakers through time", chart=chart))
        return self._network(), cards

    def _ages(self) -> list[Card]:
        run, cards = self.run, []
        if np.ptp(run.ages()):
            note = "A slope shows a change in progress."
            chart = charts.apparent_time(run)
            cards.append(_card("Speaker ages", "Old and young speakers", note, chart=chart))
        if self.model.settings.aptness or self.model.settings.obsolescence_in_force:
            note = (
                "Each dot is a band of the words in use. Meaning lets new words replace old ones."
            )
            cards.append(_card("Word ages", "Old and new words", note, chart=charts.word_ages(run)))
        return cards

    def _speaker(self) -> tuple[Card, list[Card]]:
        model, label = self.model, self.focus.speaker
        if model.died_out:
            return self._network(), []
        try:
            index = 0 if label is None else model.network.index(label)
        except InputError:
            absent = _card("Absent", f"{label} is not in the community", "Pick another speaker.")
            return self._network() | {"speaker": label}, [absent]
        speaker, first = model.speakers[index], self.focus.page * _WORDS_SHOWN
        original = model.population.words[:, index] >> model.vocabulary.class_bits == 0
        concepts = np.argsort(original, kind="stable")[first : first + _WORDS_SHOWN]
        facts = [
            f"{type(speaker).__name__} with {counted(model.population.degrees[index], 'link')}"
        ]
        facts += [f"in the group {speaker.group}"] * (len(model.group_names) > 1)
        facts += [f"aged {speaker.age:,}"] * bool(speaker.age)
        name, bars = str(speaker.node), charts.weights(self.run, speaker.grammar.weights)
        words = _card(
            "Words",
            f"Words of {name}: {speaker.violation_rate:.1%} violating",
            f"Coined words come first. {self._bold} Click one to follow its concept.",
            words=[_chip(speaker.lexicon[concept]) for concept in concepts],
            pages=[first + 1, first + len(concepts), len(original)],
        )
        grammar = _card("Grammar", f"Grammar of {name}", ", ".join(facts), bars=bars)
        return self._network(chosen=index) | {"speaker": name}, [grammar, words]

    def _concept(self, words: Synonyms) -> tuple[Card, list[Card]]:
        held, chips = words.holders[-1], []
        for code, count in itertools.islice(held.items(), _WORDS_SHOWN):
            chip = _chip(self.model.population.word(words.concept, code))
            note = f"{counted(count, 'speaker')}, {chip['facts']}"
            chips.append(chip | {"color": words.color(code), "note": note})
        cards = [
            _card("Synonyms", "Synonyms through time", chart=charts.spread(self.run, words)),
            _card("Words", f"{counted(len(held), 'word')} in use", self._bold, words=chips),
        ]
        return self._network(words=words) | {"concept": words.concept}, cards

    @property
    def _bold(self) -> str:
        return f"Words in bold {self.terms.predicate}."

    def _network(self, *, chosen: int = -1, words: Synonyms | None = None) -> Card:
        run, model = self.run, self.model
        if model.died_out:
            text = f"The last speaker left at generation {model.generation:,}, which ended the run."
            return {"title": "The population died out", "note": text}
        nodes, ages = run.layout.nodes, run.ages()
        card: Card = {"colour": None if words or not np.ptp(ages) else "violation rate"}
        if words:
            card["title"] = f"Each speaker's word for concept {words.concept}"
            scene = self._word_colors(words, nodes)
        elif card["colour"] and self.focus.by_age:
            card |= {"title": "Age of each speaker", "colour": "age"}
            scene = {"values": ages[nodes].tolist(), "scale": drawing.age_scale(int(ages.max()))}
        else:
            card["title"] = "Violation rate of each speaker"
            scale = drawing.rate_scale(model.language.chance_rate)
            scene = {"values": drawing.numbers(run.rates()[nodes]), "scale": scale}
        scene["groups"] = model.population.columns["group"][nodes].tolist()
        scene["groupNames"] = list(model.group_names)
        scene["chosen"] = next(iter(np.flatnonzero(nodes == chosen).tolist()), None)
        sentences = [model.network.describe(), run.layout.note, "Click a speaker to see it."]
        sentences[2:2] = ["Arrows run from speaker to hearer"] * model.network.directed
        return card | {"note": ". ".join(filter(None, sentences)), "scene": scene}

    def _word_colors(self, words: Synonyms, nodes: np.ndarray) -> dict[str, Any]:
        colored = [code for code in words.holders[-1] if words.color(code) != OTHER_COLOR]
        swatches = [
            {"name": masked(self.model.vocabulary.text(words.concept, c)), "color": words.color(c)}
            for c in colored
        ]
        if len(colored) < len(words.holders[-1]):
            swatches.append({"name": "rarer words", "color": OTHER_COLOR})
        held = self.model.population.words[words.concept][nodes].tolist()
        values = [colored.index(code) if code in colored else len(colored) for code in held]
        return {"values": values, "swatches": swatches}


def _chip(word: Word) -> dict[str, Any]:
    facts = f"age {word.age:,}" + f", aptness {word.aptness:.2f}" * bool(word.aptness)
    return {
        "concept": word.concept,
        "text": masked(str(word)),
        "violates": word.violates,
        "facts": facts,
        "title": f"Concept {word.concept}, class {word.word_class.name}, {facts}",
    }


def _card(name: str, title: str, note: str = "", **content: Any) -> Card:
    return {"name": name, "title": title, "note": note, **content}
