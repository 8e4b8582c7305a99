"""A segment: one sound, with its features, stress and tone."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lexevo.files.reading import column_key

LENGTH = "ː"
# fmt: off
_SHORT_NAMES = {
    "syllabic": "syl", "syll": "syl", "sonorant": "son", "consonantal": "cons",
    "continuant": "cont", "delayed_release": "delrel", "lateral": "lat", "nasal": "nas",
    "strident": "strid", "voice": "voi", "spread_glottis": "sg", "constricted_glottis": "cg",
    "anterior": "ant", "coronal": "cor", "distributed": "distr", "labial": "lab", "high": "hi",
    "low": "lo", "word_boundary": "wb", "morpheme_boundary": "mb",
}
# fmt: on


@dataclass(frozen=True)
class Segment:
    """One sound. `features` holds values such as `"+syl"`.

    `base` is its letter and `marks` are its diacritics, without those of stress and tone. `stress`
    is 0, 1 or 2 as in ARPAbet, or None if it is not marked. `tone` is in tone letters.
    """

    symbol: str
    base: str = field(repr=False)
    marks: frozenset[str] = field(repr=False)
    features: frozenset[str] = field(repr=False)
    stress: int | None = field(default=None, repr=False)
    tone: str = field(default="", repr=False)
    after_break: bool = field(default=False, repr=False, compare=False)  # Follows a "." in a word.

    def __str__(self) -> str:
        return self.symbol

    def __hash__(self) -> int:
        return hash(self.symbol)

    @property
    def syllabic(self) -> bool:
        return "+syl" in self.features

    @property
    def is_boundary(self) -> bool:
        return "+mb" in self.features or "+wb" in self.features

    def covers(self, other: "Segment") -> bool:
        """Whether `other` is this segment, perhaps with more diacritics or an offglide."""
        return (
            self.base == other.base
            and self.marks <= other.marks
            and self.syllabic == other.syllabic
            and self.stress in (None, other.stress)
            and self.tone in ("", other.tone)
        )


Form = tuple[Segment, ...]

WORD_EDGE = Segment("#", "word edge", frozenset(), frozenset({"+wb"}))
MORPHEME_BOUNDARY = Segment("+", "+", frozenset(), frozenset({"-wb", "+mb"}))


def feature_key(name: str) -> str:
    """One name for a feature, however it is capitalised or abbreviated."""
    key = column_key(name)
    return _SHORT_NAMES.get(key, key)


def spaced(form: Iterable[Segment]) -> str:
    """A form's symbols and syllable breaks, with spaces between them."""
    return " ".join([". " * each.after_break + each.symbol for each in form]).removeprefix(". ")
