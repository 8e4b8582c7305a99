"""The state of one community: its speakers' columns, their words, their network and settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import index
from typing import Any
from weakref import WeakSet

import numpy as np

from lexevo.aliases import alias_table
from lexevo.community import columns
from lexevo.community.block import FACTS, MERIT, Block, Blocks, class_facts, count_classes, listed
from lexevo.community.coining_dates import FORGET_EVERY, FREE_ENTRIES, CoiningDates, date_in
from lexevo.community.contacts import Contacts
from lexevo.community.groups import form_groups
from lexevo.community.learning_methods import LearningMethods
from lexevo.community.networks import Network
from lexevo.community.networks.dynamics import ChangingNetwork
from lexevo.community.settings import Settings
from lexevo.community.words import Vocabulary, Word
from lexevo.errors import InputError, unknown
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.maxent.sparse import SparseTable
from lexevo.memory import require_memory
from lexevo.randomness import Key, generator, stream
from lexevo.threads import in_shares

# The columns of a row of `word_log`.
LOGGED = ("generation", "key", "coiner", "salt")


@dataclass(frozen=True)
class CompiledRules:
    """Users' compiled rules for one phase. The defaults are the built-in rules.

    `link` gives a kernel in which they replace the built-in ones, and `arguments` what they read.
    """

    link: Callable[[Any], Any] = lambda kernel: kernel
    arguments: Callable[[], tuple[Any, ...]] = tuple
    ties_concepts: bool = False
    acts_on_agreement: bool = False
    coins: bool = False
    changes_grammars: bool = False


BUILT_IN = CompiledRules()
_WORDS_WORTH_THREADS = 500_000


@dataclass(frozen=True)
class OwnRules:
    """By rule, the agents that run it in Python, and by phase, the rules that are compiled."""

    in_python: Mapping[str, list[Any]] = field(default_factory=dict)
    compiled: Mapping[str, CompiledRules] = field(default_factory=dict)
    own_scores: bool = False


class Population:
    """Call `changed` after replacing an array, the network or a setting.

    `agents` has the Mesa agent at each position. Phases use it only to call users' rules.
    """

    _DERIVED = ("words", "codes", "block", "blocks", "contacts", "degrees", "concept_frequencies")

    def __init__(
        self, settings: Settings, language: Language, network: Network, seed: int, threads: int
    ) -> None:
        self.settings, self.language, self.threads = settings, language, threads
        self.vocabulary = Vocabulary(language, settings.concepts, seed)
        self.places = ChangingNetwork(network)
        self.group_names, groups = form_groups(settings.groups, settings.group_by, network, seed)
        # A number for each class and speaker would be too much for a whole phonology.
        self.whole_phonology = isinstance(language, WholePhonology)
        lengths = dict.fromkeys(
            ("scored", "counted"), 0 if self.whole_phonology else len(language.counts)
        )
        lengths |= {
            "concepts": self.vocabulary.size,
            "constraints": len(language.table.constraints),
        }
        self.columns = columns.Columns(network.size, lengths)
        self.coining_dates = CoiningDates(self.vocabulary.size)
        table = language.table_for(settings.concepts, settings.monomorphemes)
        self.learning_methods = LearningMethods(language, table)
        self.word_log = np.empty((int(settings.word_histories), len(LOGGED)), np.int64)
        self.facts = np.zeros(1, FACTS)
        self._agreed = np.zeros(self.vocabulary.size, np.bool_)
        self.agents: list[Any] = []
        self._speakers: tuple[Any, ...] | None = None
        self.rules = OwnRules()
        self.batches: WeakSet[Any] = WeakSet()
        self.in_phase = False
        self.generation = self.finished_generation = self.python_draws = 0
        self.speakers_so_far = network.size
        self._generation_in_facts = self.facts["generation"]
        # By `Word.key`. Each is known to be alive, and to belong here.
        self.words_in_use: dict[int, Word] = {}
        # By their speaker's `id`, the `Lexicon` objects that were asked for in this generation.
        self.lexicons: dict[int, Any] = {}
        self.reseed(seed)
        self.facts["class_bits"] = self.vocabulary.class_bits
        self.facts["tally_width"] = language.tally_width
        self.facts["class_mask"] = self.vocabulary.class_mask
        self.facts["first_salt"] = self.facts["salt"]

        self.columns["group"][:] = groups
        self.columns["number"][:] = np.arange(network.size)
        # Class counts of monomorphemes. Speakers share a row, and the first is the language's own.
        self.stocks = language.monomorpheme_counts(settings.monomorphemes)[None].astype(np.int64)
        by_group = [settings.for_group(name) for name in self.group_names]
        lexicons = np.column_stack(
            [self.vocabulary.starting_words(s.initial_rate) for s in by_group]
        )
        lexicons.take(groups, axis=1, out=self.edit_words(), mode="clip")

    def __getstate__(self) -> dict[str, Any]:
        """A copy works its views out afresh, or they would not be views of its own arrays."""
        kept = {name: item for name, item in vars(self).items() if name not in self._DERIVED}
        return kept | {"batches": None, "rules": OwnRules(), "words_in_use": {}, "lexicons": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            state, batches=WeakSet(), _generation_in_facts=state["facts"]["generation"]
        )

    @property
    def size(self) -> int:
        return self.columns.size

    @property
    def network(self) -> Network:
        return self.places.network

    @property
    def speakers(self) -> tuple[Any, ...]:
        """The agents for users, who can neither reorder them nor lose any while removing some."""
        if self._speakers is None:
            self._speakers = tuple(self.agents)
        return self._speakers

    def seat(self, agent: Any, position: int) -> None:
        self.agents[position : position + 1], vars(agent)["index"] = [agent], position
        self._speakers = None

    def unseat(self, agent: Any) -> None:
        """The last agent takes the empty position."""
        position, last = vars(agent).pop("index"), self.agents.pop()
        self._speakers = None
        if last is not agent:
            self.seat(last, position)

    def members(self, group: str | None) -> np.ndarray:
        """The positions of a group's members, or of everyone."""
        if group is None:
            return np.arange(self.size)
        if group not in self.group_names:
            raise unknown("group", group, self.group_names)
        return np.flatnonzero(self.columns["group"] == self.group_names.index(group))

    def changed(self) -> None:
        """Drop everything that was worked out from the settings, the network or the arrays."""
        for name in self._DERIVED:
            vars(self).pop(name, None)
        for batch in self.batches:
            batch.changed()

    def enter_generation(self, generation: int) -> None:
        self.generation = self._generation_in_facts[0] = generation
        # Dead words have just been forgotten, so a Word that is met again must be checked.
        if generation % FORGET_EVERY == 1:
            self.recheck_words()

    def recheck_words(self) -> None:
        self.words_in_use.clear()

    def reseed(self, seed: int) -> None:
        self.seed = seed
        self.facts["salt"] = int(stream(seed, "aptness")) >> 32
        self.changed()

    def fresh_key(self) -> Key:
        """A new random stream, for a rule that is called from Python."""
        self.python_draws += 1
        return stream(self.seed, "called", self.generation, self.python_draws)

    def reset_state(self, speakers: np.ndarray) -> None:
        """Give these speakers the initial value of each column that is not inherited."""
        for name, column in self.columns.declared.items():
            if not column.inherited:
                self.columns.fill(name, speakers)

    def move_migrants(self, origins: np.ndarray, destinations: np.ndarray) -> None:
        self.edit_words()
        self.columns.move_migrants(origins, destinations)

    @cached_property
    def words(self) -> np.ndarray:
        """Codes, as concepts × speakers. This view is read-only: write through `edit_words`."""
        view = self.columns["words"].T
        view.flags.writeable = False
        return view

    @cached_property
    def codes(self) -> Any:
        """`words`, for Python to read one at a time."""
        return self.words.data

    def edit_words(self) -> np.ndarray:
        """`words`, for writing at once."""
        self.facts["classes_counted"] = self._agreed[:] = False
        return self.columns["words"].T

    @property
    def counts_worth_threads(self) -> bool:
        """Whether to call `class_counts` before a kernel that would count on one thread."""
        return self.words.size > _WORDS_WORTH_THREADS and not self.whole_phonology

    def class_counts(self) -> np.ndarray:
        """Classes × speakers: how many compounds of each class a speaker holds."""
        if self.whole_phonology:
            raise InputError("A whole phonology has too many classes to count for each speaker.")
        if not self.facts["classes_counted"][0]:
            block, cost = self.block, self.words.size * self.language.compound.sum() / 30
            in_shares(
                lambda *share: count_classes(block, *share),
                self.size,
                threads=self.threads,
                nanoseconds=cost,
            )
            self.facts["classes_counted"] = True
        return self.columns["class_counts"].T

    def violation_rates(self) -> np.ndarray:
        """Each speaker's share of compounds that violate the first pattern."""
        if not self.whole_phonology:
            return self.language.violation_rates(self.class_counts().T)
        parts = np.array_split(self.words, 1 + self.words.size // 2**22)
        mask, violates = self.vocabulary.class_mask, self.language.violates
        return np.sum([violates[part & mask].sum(axis=0) for part in parts], axis=0) / len(
            self.words
        )

    def words_known(self, speakers: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The number of compounds and monomorphemes that each of these speakers has."""
        return self.stocks.sum(axis=1)[self.columns["stock"][speakers]] + self.vocabulary.size

    def add_loans(self, speakers: np.ndarray, word_class: int, count: int) -> None:
        own = self.columns["stock"]
        before, which = np.unique(own[speakers], return_inverse=True)
        grown = self.stocks[before]
        grown[:, word_class] += count
        own[speakers] = len(self.stocks) + which
        self.set_stocks(np.concatenate([self.stocks, grown]), own)

    def set_stocks(self, stocks: np.ndarray, rows: np.ndarray) -> None:
        """Give each speaker one of these stocks. Only distinct ones that are in use are kept."""
        numbers = {self.stocks[0].tobytes(): 0}
        used, which = np.unique(rows, return_inverse=True)
        kept = [numbers.setdefault(stock.tobytes(), len(numbers)) for stock in stocks[used]]
        self.columns["stock"][:] = np.array(kept, int)[which]
        self.stocks = np.array([np.frombuffer(stock, np.int64) for stock in numbers])
        self.changed()

    def make_room_for_scores(self) -> None:
        """In a whole phonology, scores are kept only once a rule of the user's gives them."""
        if not self.columns.lengths["scored"]:
            classes = self.columns.lengths["scored"] = self.language.coded_classes
            require_memory(8 * classes * self.size, f"An override of score for {classes:,} classes")
            self.columns.declare("scores", columns.ARRAYS["scores"])
            self.changed()

    def word(self, concept: int, code: int) -> Word:
        """The living word with this code."""
        try:
            return self.words_in_use[index(concept) << 32 | index(code)]
        except KeyError:
            concept, code = self.vocabulary.concept(concept), index(code)
            word = Word(self, concept, code, *date_in(self.blocks, concept, code))
            return self.words_in_use.setdefault(word.key, word)

    def code_of(self, word: Word, concept: int) -> int:
        """The code under which a word is kept here, once it is clear that it means this word."""
        try:
            if self.words_in_use[word.key] is word and word.concept == concept:
                return word.code
        except (KeyError, AttributeError):
            pass
        if not isinstance(word, Word):
            raise InputError(f"Give a word, such as from model.new_word, not {word!r}.")
        self._take_in(word, concept)
        return word.code

    def _take_in(self, word: Word, concept: int) -> None:
        """The word may have died since it was handed out, and its date may have been dropped."""
        dates, serial = self.coining_dates, word.code >> self.vocabulary.class_bits
        foreign = word.home.vocabulary.origin != self.vocabulary.origin
        if foreign or serial > dates.serials[word.concept]:
            raise InputError(f"{word} is a word of another community. Use model.new_word.")
        if concept != word.concept:
            raise InputError(f"{word} is a word for concept {word.concept}, not for {concept}.")
        if word.home is self and date_in(self.blocks, concept, word.code)[0] != word.born:
            self._date_again(word, serial)

    def _date_again(self, word: Word, serial: int) -> None:
        dates = self.coining_dates
        if dates.free_entries()[word.concept] <= FREE_ENTRIES:
            self.widen_dates()
        dates.insert(word.concept, serial, word.born, word.salt)

    def widen_dates(self) -> None:
        dates = self.coining_dates
        dates.dates = np.concatenate([dates.dates, np.zeros_like(dates.dates)], axis=1)
        self.facts["dates_crowded"] = False
        self.changed()

    def make_room_in_log(self, words: int) -> None:
        """Under `word_histories`, make sure that this many more new words can be logged."""
        logged = self.facts["logged_words"][0] if len(self.word_log) else 0
        if 0 < len(self.word_log) < logged + words:
            wider = np.empty((2 * logged + words, len(LOGGED)), np.int64)
            wider[:logged] = self.word_log[:logged]
            self.word_log = wider
            self.changed()

    @cached_property
    def contacts(self) -> Contacts:
        pairing, prestige = self.settings.pairing, self.settings.prestige
        return Contacts(self.network, pairing, prestige, self.columns["talkativeness"])

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.network.degrees()

    @cached_property
    def concept_frequencies(self) -> np.ndarray:
        """The chance that an encounter is about each concept. Ranks are dealt out at random."""
        if self.settings.frequencies == "attested":
            return self.language.attested_frequencies(self.vocabulary.size)
        by_rank = self.settings.frequencies_by_rank(self.vocabulary.size)
        return generator(self.vocabulary.seed, "ranks").permutation(by_rank)

    @cached_property
    def block(self) -> Block:
        settings, language, facts = self.settings, self.language, self.facts[0]
        table = language.table
        inventiveness = self.columns["inventiveness"]
        facts["size"] = self.size
        facts["aptness"], facts["obsolescence"] = settings.aptness, settings.obsolescence_in_force
        facts["coinages"] = self.size and settings.coinages_in_all(self.size) * inventiveness.mean()
        facts["has_meaning"] = bool(settings.aptness or settings.obsolescence_in_force)
        facts["grammars_hold_still"] = not (
            self.rules.in_python.keys() & {"coin", "talk_to", "hear"}
            or any(rules.changes_grammars for rules in self.rules.compiled.values())
        )
        facts["coins_from_lexicon"] = settings.coinage_source == "lexicon"
        remembered = min(32, 1 << self.size.bit_length()) * bool(facts["has_meaning"])
        return Block(
            traits=self.columns.traits,
            **{name: self.columns.arrays[name] for name in columns.ARRAYS},
            **{name: getattr(self.coining_dates, name) for name in CoiningDates.STORED},
            word_log=self.word_log,
            coiners=alias_table(inventiveness),
            merits=np.zeros((self.vocabulary.size, remembered), MERIT),
            agreed=self._agreed,
            stocks=self.stocks,
            violations=np.empty((0, 0)) if isinstance(table, SparseTable) else table.violations,
            marks=table.marks if isinstance(table, SparseTable) else np.empty((0, 0), np.uint8),
            classes=class_facts(language),
            facts=self.facts,
        )

    @cached_property
    def blocks(self) -> Blocks:
        """The block alone in a list."""
        return listed([self.block])

    def generator(self, purpose: str, *names: int) -> np.random.Generator:
        """The random stream of this generation for one purpose."""
        return generator(self.seed, purpose, self.generation, *names)
