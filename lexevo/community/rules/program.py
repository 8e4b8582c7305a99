"""What is gathered while users' rules for one phase are translated into kernels."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple


class Kind(Enum):
    """What an expression stands for, in the words that a refusal uses."""

    NUMBER = "a number"
    # Its code is a number that is zero where Python would take the value to be false.
    TRUTH = "something that may be None, a word or a list, and so can only be tested with if"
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
# The kinds that are one machine number in a kernel, and those among them that may be None.
SCALARS = (Kind.NUMBER, Kind.WORD, Kind.SPEAKER, Kind.CLASS, Kind.CLASS_NAME, Kind.GROUP, Kind.TEXT)
OPTIONAL = (Kind.WORD, Kind.SPEAKER, Kind.NONE)
SEQUENCES = (
    *(Kind.LEXICON, Kind.TIES, Kind.EVERYONE, Kind.PER_CONCEPT),
    *(Kind.WORD_LIST, Kind.TUPLE, Kind.ARRAY),
)


class Refusal(Exception):
    """Something that cannot be compiled. The statement being translated adds its place."""


class NotYetDefined(Refusal):
    """A name or an attribute is missing, and may still be set before the first generation."""


class NeedsPython(Exception):
    """A compiled rule may call a rule that runs in Python."""


def outside(reader: Callable[[], Any], name: str) -> Value:
    """A Python object. If it is used as a number or an array, it is read again in each phase."""
    return Value(Kind.OUTSIDE, "-1", (reader, name))


def described(value: Value) -> str:
    if value.kind is Kind.OUTSIDE:
        reader, name = value.detail
        return f"{name.rpartition(':')[2]} (a Python {type(reader()).__name__})"
    return value.kind.value


def unified(values: list[Value]) -> tuple[Value, str]:
    """A value that can stand for any of these, and the code of None among them."""
    kinds = {value.kind for value in values}
    if kinds & {Kind.NUMBER, Kind.TRUTH} and kinds <= {Kind.NUMBER, Kind.TRUTH, Kind.NONE}:
        return Value(Kind.NUMBER if kinds == {Kind.NUMBER} else Kind.TRUTH), "False"
    if kinds == {Kind.TEXT, Kind.CLASS_NAME}:
        return Value(Kind.TEXT), "-1"
    first = next((value for value in values if value.kind is not Kind.NONE), NONE)
    detail = first.detail
    for value in values:
        if value.kind is Kind.NONE and first.kind in OPTIONAL:
            continue
        if value.kind is first.kind and value.kind in (Kind.SPEAKER, Kind.TEXT):
            detail = detail if value.detail == detail else None
        elif (value.kind, value.detail) != (first.kind, first.detail):
            other = "another" if value.kind is first.kind else described(value)
            raise Refusal(f"this may be {described(first)} or {other}, and must be one")
    return Value(first.kind, "-1", detail), "-1"


@dataclass
class Program:
    """`classes` are the speakers', in the order of their numbers. `in_python` has, by rule, those
    of them in which someone runs it in Python. The translation holds for as long as each of its
    `assumptions` gives true."""

    model: Any
    classes: Sequence[Any]
    in_python: Mapping[str, set[type]]
    assumptions: list[Callable[[], bool]]
    refreshes_scores: bool = True
    texts: dict[str, int] = field(default_factory=dict)
    lines: list[tuple[str, str]] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    readers: dict[Hashable, Callable[[], Any]] = field(default_factory=dict)
    calling: list[Any] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    read_by_scores: set[str] = field(default_factory=set)
    read_by_python_scores: set[str] = field(default_factory=set)
    asks_scores: bool = False
    written: set[str] = field(default_factory=set)
    ties_concepts: bool = False
    coins: bool = False
    names: int = 0
    # Counts the effects that would show even where the hearer holds the word that it hears.
    effects: int = 0

    def __post_init__(self) -> None:
        for word_class in self.model.language.classes:
            self.text_number(word_class.name)

    def text_number(self, text: str) -> int:
        """What stands for a text in a kernel. That of a word class's name is the class's number."""
        return self.texts.setdefault(text, len(self.texts))

    def assume_fixed(self, reader: Callable[[], Any]) -> Any:
        """Read something that the translated code depends on. If it changes, the rule is
        translated again."""
        first = reader()
        self.assumptions.append(lambda: reader() == first)
        return first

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
