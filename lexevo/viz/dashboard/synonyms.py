"""The fortunes of one concept's words."""

from collections import Counter

import numpy as np

from lexevo.viz import look

COLORS = look.PALETTE[:6]
OTHER_COLOR = "#b9c0c8"


class Synonyms:
    """How many speakers held each word for a concept, in each generation seen. Words are codes."""

    def __init__(self, concept: int) -> None:
        self.concept = concept
        self.generations: list[int] = []
        self.holders: list[dict[int, int]] = []
        self.peaks: Counter[int] = Counter()
        self._colors: dict[int, str] = {}
        self._longest_unused = list(COLORS)

    def record(self, generation: int, words: np.ndarray) -> None:
        codes, counts = np.unique(words, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")
        held = dict(zip(codes[commonest].tolist(), counts[commonest].tolist(), strict=True))
        self.generations.append(generation)
        self.holders.append(held)
        for code, count in held.items():
            self.peaks[code] = max(self.peaks[code], count)
        self._hand_out_colors(held)

    def _hand_out_colors(self, held: dict[int, int]) -> None:
        """A word keeps its colour for good, and shares it with no word alive at the same time."""
        taken = [self._colors[code] for code in held if code in self._colors]
        free = [color for color in self._longest_unused if color not in taken]
        plain = [code for code in held if code not in self._colors]
        given = dict(zip(plain, free, strict=False))
        self._colors |= given
        self._longest_unused.sort(key=lambda color: color in taken or color in given.values())

    def color(self, code: int) -> str:
        return self._colors.get(code, OTHER_COLOR)

    def shares(self, *, words: int, points: int) -> tuple[np.ndarray, list[int], np.ndarray]:
        """Generations, the words that spread furthest (oldest first), and a row for each word."""
        moments = look.spaced(len(self.generations), points)
        codes = sorted(code for code, _ in self.peaks.most_common(words))
        counts = np.array([[self.holders[at].get(code, 0) for at in moments] for code in codes])
        speakers = [max(1, sum(self.holders[at].values())) for at in moments]
        return np.take(self.generations, moments), codes, counts / speakers
