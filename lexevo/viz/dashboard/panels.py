"""The three views of a run: the community, one speaker and one concept."""

import itertools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import solara
from solara import v

from lexevo.community.networks.network import counted
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.experiments.theory import Prediction
from lexevo.viz.dashboard import pictures
from lexevo.viz.dashboard.elements import Entry, image, tag, word_list
from lexevo.viz.dashboard.live import LiveRun

TABS = ("Community", "Speaker", "Concept")
COMMUNITY, SPEAKER, CONCEPT = range(3)
_WORDS_SHOWN = 30
_VIOLATING = "Words in bold violate the pattern."


@dataclass(frozen=True)
class Focus:
    """What is being looked at. `mistake` says why the last speaker or concept typed was refused.

    `speaker` is a label, since positions change as others leave. None means the first speaker.
    """

    tab: int = COMMUNITY
    speaker: Hashable | None = None
    concept: int = 0
    page: int = 1
    mistake: str = ""

    def within(self, run: LiveRun) -> "Focus":
        """This focus, in a community that may have fewer concepts than the last."""
        concepts = run.model.vocabulary.size
        return replace(
            self,
            concept=self.concept if self.concept < concepts else 0,
            page=self.page if (self.page - 1) * _WORDS_SHOWN < concepts else 1,
        )


@dataclass(frozen=True)
class Panels:
    """Call its methods with the run's lock held."""

    run: LiveRun
    focus: Focus
    set_focus: Callable[[Callable[[Focus], Focus]], None]

    def look_at(self, **changes: Any) -> None:
        self.set_focus(lambda latest: replace(replace(latest, mistake=""), **changes))

    def community(self, theory: Prediction | None, awaited: bool) -> Any:
        note = "Working out the theory…" if awaited else "The theory has no prediction here."
        if theory:
            note = f"The theory expects {theory.expected_rate:.1%}."
            note += f" Outside its assumptions: {' '.join(theory.outside)}" * bool(theory.outside)
        run = self.run
        trajectory = image(pictures.trajectory(run, theory), "Trajectory")
        cards = [_card("Violation rate through time", trajectory, tag("p", note))]
        if not run.model.died_out:
            cards.append(_card("Mean constraint weights", image(pictures.weights(run), "Weights")))
        if np.ptp(run.model.datacollector.community_columns()["members"]):
            cards.append(_card("Speakers through time", image(pictures.size(run), "Speakers")))
        return _arrange(self._network("Violation rate of each speaker"), *cards)

    def speaker(self) -> Any:
        model, label = self.run.model, self.focus.speaker
        if model.died_out:
            return _arrange(self._network("Violation rate of each speaker"))
        try:
            index = 0 if label is None else model.network.index(label)
        except InputError:
            picker = Entry("speaker", str(label), self._typed("speaker", self._speaker_called))
            absent = _card(f"{label} is not in the community", tag("p", "Pick another speaker."))
            return _arrange(self._network("Violation rate of each speaker", picker), absent)
        speaker, page = model.speakers[index], self.focus.page
        original = model.population.words[:, index] >> model.vocabulary.class_bits == 0
        concepts = np.argsort(original, kind="stable")[(page - 1) * _WORDS_SHOWN :][:_WORDS_SHOWN]
        name = str(speaker.node)
        facts = [
            f"{type(speaker).__name__} with {counted(model.population.degrees[index], 'link')}"
        ]
        facts += [f"in the group {speaker.group}"] * (len(model.group_names) > 1)
        facts += [f"aged {speaker.age:,}"] * bool(speaker.age)
        picker = Entry("speaker", name, self._typed("speaker", self._speaker_called))
        return _arrange(
            self._network("Violation rate of each speaker", picker, speaker=index),
            _card(
                f"Grammar of {name}",
                tag("p", ", ".join(facts)),
                image(pictures.weights(self.run, index), "Grammar"),
            ),
            _card(
                f"Words of {name}: {speaker.violation_rate:.1%} violating",
                tag("p", f"Coined words come first. {_VIOLATING} Click one to follow its concept."),
                word_list(
                    [_chip(speaker.lexicon[concept]) for concept in concepts],
                    lambda concept: self.look_at(tab=CONCEPT, concept=concept),
                ),
                v.Pagination(
                    v_model=page,
                    on_v_model=lambda page: self.look_at(page=page),
                    length=-(-len(original) // _WORDS_SHOWN),
                    total_visible=7,
                ),
            ),
        )

    def concept(self) -> Any:
        run, concept = self.run, self.focus.concept
        words = run.watch(concept)
        held = words.holders[-1]
        chips = [
            _chip(run.model.population.word(concept, code))
            | {"color": words.color(code), "note": counted(count, "speaker")}
            for code, count in itertools.islice(held.items(), _WORDS_SHOWN)
        ]
        picker = Entry("concept", str(concept), self._typed("concept", self._concept_numbered))
        finder = solara.Button(
            "Find a disputed one",
            on_click=lambda: self.look_at(concept=run.disputed_concept()),
            color="primary",
        )
        return _arrange(
            self._network(
                f"Each speaker's word for concept {concept}", picker, finder, words=words
            ),
            _card("Synonyms through time", image(pictures.spread(run, words), "Synonyms")),
            _card(f"{counted(len(held), 'word')} in use", tag("p", _VIOLATING), word_list(chips)),
        )

    def _network(self, title: str, *pickers: Any, **shown: Any) -> Any:
        model = self.run.model
        if model.died_out:
            text = f"The last speaker left at generation {model.generation:,}, which ended the run."
            return _card("The population died out", tag("p", text))
        picture, nodes = pictures.network(self.run, **shown), self.run.layout.nodes
        labels = model.network.labels

        def pick(point: list[float]) -> None:
            nearest = np.hypot(*(picture.places - point).T).argmin()
            self.look_at(tab=SPEAKER, speaker=labels[nodes[nearest]])

        return _card(
            title,
            tag("p", f"{model.network.describe()}. Click a speaker to see it."),
            *([tag("div", *pickers, css="lexevo-picker")] if pickers else []),
            tag("div", image(picture.source, "Network", pick), css="lexevo-pickable"),
        )

    def _speaker_called(self, text: str) -> Hashable:
        with self.run.lock:
            network = self.run.model.network
        return network.labels[network.index(text)]

    def _concept_numbered(self, text: str) -> int:
        if not (text.isdecimal() and len(text) < 20):
            raise InputError(f"A concept is a whole number, not {text!r}.")
        return self.run.model.vocabulary.concept(int(text))

    def _typed(self, key: str, find: Callable[[str], Any]) -> Callable[[str], None]:
        def accept(text: str) -> None:
            try:
                self.look_at(**{key: find(text)})
            except InputError as error:
                self.look_at(mistake=str(error))

        return accept


def _chip(word: Word) -> dict[str, Any]:
    aptness = f", aptness {word.aptness:.2f}" if word.aptness else ""
    return {
        "key": f"{word.concept}.{word.code}",
        "concept": word.concept,
        "text": str(word),
        "violates": word.violates,
        "title": f"Concept {word.concept}, class {word.word_class.name}, age {word.age:,}{aptness}",
    }


def _card(title: str, *content: Any) -> Any:
    return tag("section", tag("h2", title), *content)


def _arrange(left: Any, *right: Any) -> Any:
    return tag("div", left, tag("div", *right, css="lexevo-stack"), css="lexevo-panels")
