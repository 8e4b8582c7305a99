"""Learn a language's starting lexicon, as in the paper's Tables 4 to 6."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language
from lexevo.maxent.grammar import Floats, Grammar
from lexevo.maxent.learners import LearnerSettings, make_learner
from lexevo.randomness import resolve_seed, stream, substreams
from lexevo.threads import available_cores
from lexevo.validation import validate

MAX_RUNS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class LearnedLanguage:
    """`grammar` has the mean weights, and `runs` a row of weights for each run."""

    language: Language
    settings: LearnerSettings
    seed: int
    grammar: Grammar
    runs: Floats

    @property
    def weights(self) -> dict[str, float]:
        return dict(self.grammar.weights)

    @property
    def log_likelihood(self) -> float:
        return self.grammar.log_likelihood(self.language.counts)

    @property
    def constraints(self) -> pd.DataFrame:
        """Each constraint's mean weight and, after several runs, one run's standard deviation."""
        table = self.grammar.to_frame()
        return table.assign(sd=self.runs.std(axis=0, ddof=1)) if len(self.runs) > 1 else table

    @property
    def classes(self) -> pd.DataFrame:
        """Each class's score, and its predicted and observed probabilities."""
        return pd.DataFrame(
            {
                "word_class": self.grammar.table.classes,
                "score": self.grammar.scores.values(),
                "predicted": self.grammar.probabilities.values(),
                "observed": self.language.counts / self.language.counts.sum(),
            }
        )

    def _tables(self, method: str) -> list[str]:
        return [
            getattr(table, method)(index=False, float_format="{:.3f}".format)
            for table in (self.constraints, self.classes)
        ]

    def __repr__(self) -> str:
        return "\n\n".join(self._tables("to_string"))

    def _repr_html_(self) -> str:
        return "".join(self._tables("to_html"))


def learn_language(
    language: FilePath | Language,
    *,
    constraints: str | Sequence[str] = "all",
    runs: int = 1,
    seed: int | None = None,
    **learner_settings: Any,
) -> LearnedLanguage:
    """Learn a grammar `runs` times, with `learner`, `schedule`, `mu`, `sigma` and `nonnegative`.

    >>> learn_language("simplified-english", runs=100, seed=1).weights["*pp"]
    """
    if not isinstance(runs, int | np.integer) or not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs!r}.")
    language, seed = load_language(language), resolve_seed(seed)
    settings = validate(LearnerSettings, learner_settings)
    learner = make_learner(language.table, language.constraint_set(constraints), settings)
    learner.check_words(int(language.counts.sum()))
    keys = substreams(stream(seed, "learning"), np.arange(runs))
    weights = learner.learn(np.tile(language.counts, (runs, 1)), keys, available_cores())
    return LearnedLanguage(
        language, settings, seed, Grammar(learner.table, weights.mean(axis=0)), weights
    )
