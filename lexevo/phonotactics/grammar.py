"""Weighted constraints over whole words: scores, probabilities, and samples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.maxent.grammar import ClassTable, Floats, Grammar, check_size, check_weights
from lexevo.phonology.alphabets import Definitions
from lexevo.phonology.matching import Matcher
from lexevo.phonology.notation import Constraint, Inventory
from lexevo.phonotactics.grammar_files import read_constraints, read_tiers
from lexevo.phonotactics.strings import Distribution, Strings
from lexevo.phonotactics.words import EncodedWords, Words, encode_words
from lexevo.seeds import resolve_seed

MAX_SAMPLE = 1_000_000


class WordGrammar(Grammar):
    """A grammar whose one tableau is all strings up to `max_length`, too many for `table` to list.

    >>> fit = lexevo.learn("invented.txt", features="ipa", constraints=["*[-wb]", "*[-syl][-syl]"])
    >>> fit.grammar.score(["p i t e", "p t i e"])
    >>> fit.grammar.sample(10, seed=1)
    """

    def __init__(
        self,
        inventory: Inventory,
        constraints: Sequence[Constraint],
        weights: Floats,
        max_length: int | None = None,
    ) -> None:
        self.inventory, self.constraints = inventory, tuple(constraints)
        self.max_length = max_length
        self.names = tuple(map(str, constraints))
        check_size(len(self.names))
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise InputError(f"The constraint {name} is listed twice.")
        check_weights(self.names, weights)
        table = ClassTable((), self.names, np.zeros((0, len(self.names))), np.zeros(0))
        super().__init__(table, np.array(weights, np.float64))

    def _matcher(self, inventory: Inventory) -> Matcher:
        terms = [t for number, c in enumerate(self.constraints) for t in inventory.terms(c, number)]
        return Matcher(terms, len(inventory.symbols), len(self.constraints))

    @cached_property
    def strings(self) -> Strings:
        if self.max_length is None or not self.inventory.symbols:
            raise InputError(
                "Probabilities and samples range over all possible words. Give max_length, "
                "and a feature table that lists the segments."
            )
        return Strings.of(self._matcher(self.inventory), self.max_length)

    @property
    def log_z(self) -> float:
        """ln of the sum of e^(−h) over all strings of 1 to `max_length` segments."""
        return Distribution(self.strings, self._weights).log_z

    def expected_violations(self) -> dict[str, float]:
        """The mean violations of each constraint in a word drawn from the grammar."""
        mean = Distribution(self.strings, self._weights).mean()
        return dict(zip(self.names, mean.tolist(), strict=True))

    def _violations(self, words: EncodedWords) -> Floats:
        return self._matcher(words.inventory).violations(map(words.inventory.encode, words.words))

    def violations(self, words: Words) -> pd.DataFrame:
        """Words by constraints. Give a file, or a list of words with spaces between segments."""
        listed = encode_words(words, self.inventory, counted=False)
        return pd.DataFrame(self._violations(listed).astype(int), listed.words, self.names)

    def score(self, words: Words, *, explain: bool = False) -> pd.DataFrame:
        """Each word's score h, its e^(−h) and, with a `max_length`, its probability.

        `explain` adds the `violations` that make up the score, the costliest first.
        """
        listed = encode_words(words, self.inventory, counted=False)
        counts = self._violations(listed)
        scores = counts @ self._weights
        with np.errstate(over="ignore"):
            table = pd.DataFrame({"word": listed.words, "score": scores, "maxent": np.exp(-scores)})
        if explain:
            table["violations"] = list(map(self._explanation, counts))
        if self.max_length is None:
            return table
        new = set(listed.inventory.symbols).difference(self.inventory.symbols)
        possible = [
            len(symbols) <= self.max_length
            and not (new and new.intersection(map(self.inventory.spell, symbols)))
            for symbols in map(str.split, listed.words)
        ]
        logs = np.where(possible, -scores - self.log_z, -np.inf)
        return table.assign(probability=np.exp(logs), log_probability=logs)

    def _explanation(self, counts: Floats) -> str:
        weights, (violated,) = self._weights, counts.nonzero()
        order = violated[np.argsort(-(counts * weights)[violated], kind="stable")].tolist()
        return "; ".join(f"{counts[j]:g} × {weights[j]:.3g} for {self.names[j]}" for j in order)

    def sample(self, count: int, *, seed: int | None = None) -> list[str]:
        """Words drawn independently, each with its exact probability."""

        if not isinstance(count, int | np.integer) or not 0 <= count <= MAX_SAMPLE:
            raise InputError(f"A sample must be of 0 to {MAX_SAMPLE:,} words, not {count!r}.")
        rng = np.random.default_rng(resolve_seed(seed))
        words = Distribution(self.strings, self._weights).sample(count, rng)
        return [" ".join(self.inventory.symbols[symbol] for symbol in word) for word in words]

    def to_frame(self) -> pd.DataFrame:
        """Each constraint with its tier and weight, in the columns that `read_grammar` reads."""
        rows = [(c.name, c.notation, c.tier) for c in self.constraints]
        table = pd.DataFrame(rows, columns=["name", "constraint", "tier"])
        return table.loc[:, (table != "").any()].assign(weight=self._weights)


def read_grammar(
    grammar: FilePath | Mapping[str | Constraint, float],
    *,
    features: FilePath,
    tiers: FilePath | Mapping[str, str] | None = None,
    max_length: int | None = None,
    define: Definitions = None,
) -> WordGrammar:
    """Read a grammar of weighted constraints, with which words can be scored.

    Args:
        grammar: A file of constraints and weights, or a mapping from constraints to weights.
        features: A feature table, `"ipa"` or `"arpabet"`.
        tiers: A projections file, or a mapping from names to classes, for tiers that go by a name.
        max_length: The length of the longest possible word. Only probabilities and samples need it.
        define: What further symbols stand for, such as `{"ö": "ø"}`.

    >>> read_grammar({"*[+nas][-voi]": 2.5}, features="ipa").score(["a m p a", "a m b a"])
    """
    inventory = Inventory.load(features, define)
    constraints, weights = read_constraints(grammar, inventory, read_tiers(tiers))
    if isinstance(grammar, Mapping):
        weights = list(grammar.values())
    if None in weights:
        raise InputError(f"{grammar} gives no weight for {constraints[weights.index(None)]}.")
    return WordGrammar(inventory, constraints, np.array(weights, float), max_length)
