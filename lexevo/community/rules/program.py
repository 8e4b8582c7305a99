"""What is gathered while users' rules for one phase are translated into kernels."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple


class Kind(Enum):
    """What an expression stands for, in the words that a refusal uses."""

    NUMBER = "a number"
    WORD = "a word"
    CLASS = "a word class"
    SPEAKER = "a speaker"
    NONE = "None"
    GROUP = "a group's name"
    CLASS_NAME = "a class's name"
    TEXT = "text"
    RANDOM = "a random generator"
    GRAMMAR = "a grammar"
    WEIGHTS = "a grammar's weights"
    LEXICON = "a lexicon"
    TIES = "a list of neighbours"
    EVERYONE = "the list of speakers"
    PER_CONCEPT = "a State for each concept"
    WORD_LIST = "a list of words"
    TUPLE = "a tuple"
    ARRAY = "an array"
    METHOD = "a method"
    OUTSIDE = "a Python object"


class Value(NamedTuple):
    """`code` computes it in a kernel, and `detail` is what is known of it beforehand.

    `role` marks the concept, the hearer and the word of the encounter at hand, and the speaker
    whose rule the loop has called.
    """

    kind: Kind
    code: str = "-1"
    detail: Any = None
    role: str | None = None


NONE = Value(Kind.NONE)


class Refusal(Exception):
    """Something that cannot be compiled. The statement being translated adds its place."""


class NeedsPython(Exception):
    """A compiled rule may call a rule that runs in Python."""


@dataclass
class Program:
    """`classes` are the speakers', in the order of their numbers. `in_python` has, by rule, those
    of them in which someone runs it in Python."""

    model: Any
    classes: Sequence[type]
    in_python: Mapping[str, set[type]]
    refreshes_scores: bool = True
    lines: list[tuple[str, str]] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    readers: dict[Hashable, Callable[[], Any]] = field(default_factory=dict)
    calling: list[Any] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    read_by_scores: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    ties_concepts: bool = False
    coins: bool = False
    names: int = 0
    # Counts the effects that would show even where the hearer holds the word that it hears.
    effects: int = 0

    def argument(self, key: Hashable, reader: Callable[[], Any]) -> str:
        """The code for something that is read from Python at the start of each phase."""
        self.readers.setdefault(key, reader)
        return f"own[{list(self.readers).index(key)}]"

    def new_name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def define(self, stem: str, parameters: Sequence[str], body: Sequence[tuple[str, str]]) -> str:
        """Add a function, whose body is lines with the place of each. Gives the start of a call."""
        self.functions.append(name := self.new_name(f"{stem}_"))
        header = f"def {name}({', '.join(['block, own, stream', *parameters])}):"
        self.lines += [(header, body[0][1]), *((f"    {line}", place) for line, place in body)]
        return f"{name}(block, own, stream"

    def note_concept(self, concept: Value) -> None:
        self.ties_concepts |= concept.role != "concept"

    def note_write(self, name: str, concept: Value | None = None) -> None:
        """Something is written: for one concept, or else for a whole speaker."""
        self.written.add(name)
        self.effects += 1
        self.note_concept(concept or NONE)

    def note_word_given(self, speaker: Value, concept: Value, word: Value) -> None:
        """Giving the hearer the word that it heard changes nothing where the two agree."""
        self.note_write("lexicon", concept)
        self.effects -= (speaker.role, concept.role, word.role) == ("hearer", "concept", "heard")
