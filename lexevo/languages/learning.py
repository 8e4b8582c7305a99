"""Learn a language's starting lexicon, as in the paper's Tables 4 to 6."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language
from lexevo.maxent.fitting.fit import Fit
from lexevo.maxent.fitting.tableaux import Tableaux
from lexevo.maxent.learners import (
    COUNTS_AT_ONCE,
    LEARNER_OPTIONS,
    LearnerSettings,
    learners_that_read,
    make_learner,
)
from lexevo.maxent.sparse import SparseTable
from lexevo.randomness import stream, substreams
from lexevo.seeds import resolve_seed
from lexevo.threads import available_cores
from lexevo.validation import validate

MAX_RUNS = 1_000_000


def learn_language(
    language: FilePath | Language,
    *,
    constraints: str | Sequence[str] = "all",
    runs: int = 1,
    seed: int | None = None,
    **learner_settings: Any,
) -> Fit:
    """Learn a grammar `runs` times, with any of the `LearnerSettings`.

    >>> learn_language("simplified-english", runs=100, seed=1).weights["*pp"]
    """
    if not isinstance(runs, int | np.integer) or not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs!r}.")
    language, seed = load_language(language), resolve_seed(seed)
    settings = validate(LearnerSettings, learner_settings)
    for key in LEARNER_OPTIONS:
        given = getattr(settings, key) != LearnerSettings.model_fields[key].default
        if given and not settings.learner_reads(key):
            raise InputError(f"{key} has no effect without {learners_that_read(key)}.")
    learner = make_learner(
        language.table, language.constraint_set(constraints), settings, language.blind
    )
    learner.check_words(int(language.counts.sum()))
    keys = substreams(stream(seed, "learning"), np.arange(runs))
    batches = np.array_split(keys, min(runs, 1 + runs * len(language.counts) // COUNTS_AT_ONCE))
    weights = np.concatenate(
        [
            learner.learn(np.tile(language.counts, (len(b), 1)), b, available_cores())
            for b in batches
        ]
    )
    table = learner.table
    data = Tableaux(
        table.classes,
        table.constraints,
        table.violations,
        table.masses,
        table.starts,
        inputs=[language.name, *(table.tiers if isinstance(table, SparseTable) else ())],
        frequencies=language.counts.astype(float),
        aliases={name: name for name in table.constraints},
    )
    name = getattr(settings.learner, "__name__", str(settings.learner))
    return Fit(data, learner.prior, settings.nonnegative, weights, learner=name, seed=seed)
