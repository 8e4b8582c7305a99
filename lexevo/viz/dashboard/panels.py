"""The views of a run: the community, its patterns, one speaker and one concept."""

import itertools
from typing import Any

import numpy as np

from lexevo.community.networks.network import counted
from lexevo.community.speaker import Speaker
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.experiments.theory import Prediction
from lexevo.viz.browser import networks as drawing
from lexevo.viz.dashboard import charts, phonology
from lexevo.viz.dashboard.focus import WORDS_A_PAGE, Focus, tabs
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.synonyms import OTHER_COLOR, Synonyms
from lexevo.viz.descriptions.languages import describe_constraint, terms_of
from lexevo.viz.descriptions.measures import AGAINST_COINAGES, describe_measure
from lexevo.viz.descriptions.phrases import listed
from lexevo.viz.masking import masked

Card = dict[str, Any]
_REUSED = "A lost word's colour is used again. The key names the word with most of each colour."


class Panels:
    """`theory` is a prediction, or the sentence that stands in its place."""

    def __init__(self, run: LiveRun, focus: Focus, theory: Prediction | str) -> None:
        self.run, self.model, self.focus, self.theory = run, run.model, focus, theory
        self.prediction = None if isinstance(theory, str) else theory
        self.terms = terms_of(run.model.language)

    def view(self) -> dict[str, Any]:
        """The chosen tab's `network`, and the `cards` beside it."""
        words = self.run.watch(self.focus.concept)
        views = {"Patterns": self._patterns, "Speaker": self._speaker}
        views |= {"Community": self._community, "Concept": lambda: self._concept(words)}
        network, cards = views[self.focus.tab]()
        return {"tab": self.focus.tab, "tabs": tabs(self.run), "network": network, "cards": cards}

    def _community(self) -> tuple[Card, list[Card]]:
        run, model, groups = self.run, self.model, charts.group_table(self.run)
        theory, note = self.prediction, str(self.theory)
        if theory:
            note = f"The theory expects {theory.expected_rate:.1%} in the long run."
            note += f" Outside its assumptions: {' '.join(theory.outside)}" * bool(theory.outside)
        if (
            hidden := len(model.group_names) > 1
            and len(model.group_names) - groups["group"].nunique()
        ):
            note += f" The charts leave out {counted(hidden, 'group')}."
        trajectory = charts.trajectory(run, theory, groups)
        cards = [
            _card(
                "Trajectory",
                f"Violation rate through time{self._of_pattern}",
                note,
                chart=trajectory,
            )
        ]
        cards[0]["events"] = charts.events(run)
        if run.whole_phonology:
            chart = phonology.through_time(run, "leak_slope", theory, groups)
            note = describe_measure("leak_slope", self.terms)
            cards.insert(0, _card("Leak slope", "Leak slope through time", note, chart=chart))
        if not model.died_out:
            note = describe_measure("weight", self.terms) + " Point at a constraint to read it."
            note += " A speaker who lacks a constraint counts as zero." * (not groups.empty)
            bars = charts.mean_weights(run, groups)
            cards.append(_card("Weights", "Mean constraint weights", note, bars=bars))
            if held := charts.constraints_held(run):
                note = (
                    "A selective learner takes up only the constraints that are worth their cost."
                )
                cards.append(_card("Held", "Speakers who have each constraint", note, bars=held))
            cards += self._ages()
        if np.ptp(model.datacollector.community_columns()["members"]):
            chart = charts.through_time(run, "members", groups, whole=True)
            cards.append(_card("Speakers", "Speakers through time", chart=chart))
        return self._network(), cards

    def _patterns(self) -> tuple[Card, list[Card]]:
        run, name, language = self.run, self.focus.pattern, self.model.language
        measure, groups = f"observed_expected_{name}", charts.group_table(run)
        chart = phonology.through_time(run, measure, self.prediction, groups)
        note = f"The constraint *{name}+ penalises {describe_constraint(language, f'*{name}+')}."
        meaning = (
            "Each bar is the number of violations at the boundaries of the speakers' compounds, "
            "divided by the number that chance would give. Below 1, the pattern's violations are "
            f"avoided. {AGAINST_COINAGES} An arrow stands "
            "for a value beyond the axis. Click a bar to follow its pattern."
        )
        bars = phonology.all_patterns(run, self.prediction)
        cards = [
            _card("Pattern", f"“{name}” through time", note, chart=chart),
            _card("Patterns", "Every pattern, beside the real language", meaning, bars=bars),
        ]
        if not self.model.died_out:
            note = "The first applies anywhere, the second within a morpheme, and the third at the "
            note += "boundary of a compound. The first is the one that leaks."
            cards.append(
                _card("Weights", "Its mean weights", note, bars=phonology.weights(run, name))
            )
        picker = {"pattern": name, "patterns": list(language.restrictions)}
        return self._network(pattern=name) | picker, cards

    def _wug_test(self, speaker: Speaker) -> Card:
        stems = [stem.strip() for stem in self.focus.stems.split("+")]
        note = "Type two stems with a + between them, as words of the language or as segments."
        if len(stems) == 2 and all(stems):
            try:
                (word_class,) = self.model.language.classes_of([(stems[0], stems[1])])
            except InputError as error:
                note = f"{str(error).splitlines()[0]} {note} Put spaces between segments."
            else:
                note = "The pattern has no site at this boundary, so the compound has no score."
                if word_class:
                    broken = listed(dict.fromkeys(word_class.violations)) or "no pattern"
                    note = f"Speaker {speaker.node} gives it a score of "
                    note += f"{speaker.score(word_class):z.2f}, "
                    note += f"where lower is better. At its boundary it violates {broken}."
        return _card("Wug test", f"Wug test: {masked(self.focus.stems)}", masked(note))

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
        speaker, first = model.speakers[index], self.focus.page * WORDS_A_PAGE
        original = model.population.words[:, index] >> model.vocabulary.class_bits == 0
        concepts = np.argsort(original, kind="stable")[first : first + WORDS_A_PAGE]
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
        pickers = {
            "speaker": name,
            "wug test": self.focus.stems if model.language.spelling else None,
        }
        wug_test = [self._wug_test(speaker)] if pickers["wug test"] else []
        return self._network(chosen=index) | pickers, [*wug_test, grammar, words]

    def _concept(self, words: Synonyms) -> tuple[Card, list[Card]]:
        held, chips = words.holders[-1], []
        for code, count in itertools.islice(held.items(), WORDS_A_PAGE):
            chip = _chip(self.model.population.word(words.concept, code))
            note = f"{counted(count, 'speaker')}, {chip['facts']}"
            chips.append(chip | {"color": words.color(code), "note": note})
        cards = [
            _card(
                "Synonyms", "Synonyms through time", _REUSED, chart=charts.spread(self.run, words)
            ),
            _card("Words", f"{counted(len(held), 'word')} in use", self._bold, words=chips),
        ]
        return self._network(words=words) | {"concept": words.concept}, cards

    @property
    def _of_pattern(self) -> str:
        """Of several patterns, the violation rate counts only the first."""
        patterns = self.model.language.restrictions
        return f" (“{patterns[0]}”)" if len(patterns) > 1 else ""

    @property
    def _bold(self) -> str:
        return f"Words in bold {self.terms.predicate}."

    def _network(
        self, *, chosen: int = -1, words: Synonyms | None = None, pattern: str = ""
    ) -> Card:
        run, model = self.run, self.model
        if model.died_out:
            text = f"The last speaker left at generation {model.generation:,}, which ended the run."
            return {"title": "The population died out", "note": text}
        nodes, ages = run.layout.nodes, run.ages()
        card: Card = {"colour": None if words or not np.ptp(ages) else "violation rate"}
        if words:
            card["title"] = f"Each speaker's word for concept {words.concept}"
            scene = self._word_colors(words, nodes)
        elif pattern and (ratios := phonology.speakers_ratios(run, pattern, nodes)) is not None:
            card |= {"title": f"Each speaker's violations of “{pattern}”", "colour": None}
            scene = {"values": drawing.numbers(ratios), "scale": drawing.RATIO_SCALE}
        elif card["colour"] and self.focus.by_age:
            card |= {"title": "Age of each speaker", "colour": "age"}
            scene = {"values": ages[nodes].tolist(), "scale": drawing.age_scale(int(ages.max()))}
        else:
            card["title"] = f"Violation rate of each speaker{self._of_pattern}"
            scale = drawing.rate_scale(model.language.chance_rate)
            scene = {
                "values": drawing.numbers(model.population.violation_rates()[nodes]),
                "scale": scale,
            }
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
