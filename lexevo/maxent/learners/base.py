"""What every learner has: its settings, its prior and its table."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from lexevo.errors import InputError, errors_from, unknown
from lexevo.maxent.grammar import Floats, Grammar, Table
from lexevo.maxent.prior import make_prior
from lexevo.sentences import joined
from lexevo.validation import Checked

# Lanes count words in float32, which is exact up to here.
MAX_WORDS = 2**24
# Rows × classes that a learner is handed in one call, which bounds the memory for a large table.
COUNTS_AT_ONCE = 2**22
# By the name that the setting `learner` gives. The package fills it.
LEARNERS: dict[str, type["Learner"]] = {}
PRIOR_AND_BOUND = ("mu", "sigma", "nonnegative")

Mean = Annotated[float, Field(ge=-1e6, le=1e6)]
Spread = Annotated[float, Field(ge=1e-8, le=1e4)]
Pass = tuple[Annotated[float, Field(gt=0, le=1000)], Annotated[float, Field(ge=0, le=0.5)]]


class LearnerSettings(Checked):
    learner: Any = Field(
        "sga",
        description="How a grammar is learned: sga, sga-printed, optimum, staged, selective, "
        "or a function (table, counts, rng) that returns weights.",
    )
    schedule: tuple[Pass, ...] = Field(
        ((0.1, 0.01), (0.01, 0.001), (0.001, 0.0001)),
        min_length=1,
        max_length=1000,
        description="The plasticity β and decay α of each pass of sga and sga-printed.",
    )
    mu: Mean | dict[str, Mean] = Field(
        0.0, description="The prior's mean, for all constraints or by name."
    )
    sigma: Spread | dict[str, Spread] | None = Field(
        None,
        description="The prior's standard deviation, for all constraints or by name. It is 1 for "
        "optimum and selective unless set. For sga and sga-printed it replaces α with "
        "β/(2σ²n) on n words.",
    )
    nonnegative: bool = Field(False, description="Keep every weight at zero or above.")
    stage_learner: Literal["sga", "sga-printed", "optimum"] = Field(
        "sga",
        description="How staged learns in each of its two stages: sga, sga-printed or optimum.",
    )
    boundary_cost: float | None = Field(
        None,
        ge=0,
        le=1e9,
        description="What a constraint that refers to structure costs selective, beyond the ½·ln n "
        "that any constraint costs on n words. It is as much again unless set.",
    )

    @field_validator("learner")
    @classmethod
    def _known_learner(cls, learner: Any) -> Any:
        if not callable(learner) and not (isinstance(learner, str) and learner in LEARNERS):
            raise unknown("learner", learner, LEARNERS)
        return learner

    @property
    def learner_class(self) -> type["Learner"]:
        return UsersLearner if callable(self.learner) else LEARNERS[self.learner]

    @property
    def last_learner_class(self) -> type["Learner"]:
        """The one that gives the final weights, which differs for a learner that has stages."""
        kind = self.learner_class
        return LEARNERS[self.stage_learner] if "stage_learner" in kind.reads else kind

    def learner_reads(self, key: str) -> bool:
        return key in self.learner_class.reads or key in self.last_learner_class.reads


LEARNER_OPTIONS = tuple(key for key in LearnerSettings.model_fields if key != "learner")


def learners_that_read(key: str) -> str:
    return "learner = " + joined((name for name in LEARNERS if key in LEARNERS[name].reads), "or")


class Learner(ABC):
    """A way of learning, bound to one table, of whose constraints some are structure-`blind`.

    Learners of equal `identity` are interchangeable. The rest of the package knows a learner only
    by these attributes, and not by its name.
    """

    # The sentence by which reports describe it.
    summary: ClassVar[str] = ""
    # The `LearnerSettings` that it follows. A user who sets another is told that it has no effect.
    reads: ClassVar[tuple[str, ...]] = ()
    # It needs no random stream, and takes counts that are not whole numbers.
    deterministic: ClassVar[bool] = False
    # It leaves some constraints at zero, so those that speakers hold are measured.
    selects_constraints: ClassVar[bool] = False
    default_sigma = np.inf

    def __init__(self, table: Table, settings: LearnerSettings, blind: Collection[str]) -> None:
        self.table, self.settings, self.blind = table, settings, tuple(blind)
        self.prior = make_prior(
            table.constraints, settings.mu, settings.sigma, default_sigma=self.default_sigma
        )
        self.identity: Hashable = (
            table.identity,
            self.blind,
            settings.learner if isinstance(settings.learner, str) else id(settings.learner),
            repr([getattr(settings, key) for key in LearnerSettings.model_fields]),
        )

    @abstractmethod
    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        """A row of weights for each row of int64 class counts, with that row's random stream."""

    def learn_again(
        self, counts: np.ndarray, keys: np.ndarray, threads: int, earlier: Floats
    ) -> Floats:
        """`learn`, for speakers who had `earlier` weights, from which a search may be shorter."""
        return self.learn(counts, keys, threads)

    def learn_around(
        self, counts: np.ndarray, keys: np.ndarray, threads: int, means: Floats
    ) -> Floats:
        """`learn`, with a row of `means` for each speaker as its first weights and its prior's."""
        raise NotImplementedError

    def check_words(self, words: int) -> None:
        """Refuse, before any work, a number of words that this learner cannot learn from."""
        if words > MAX_WORDS:
            raise InputError(
                f"A speaker can learn from {MAX_WORDS:,} words at most, not {words:,}."
            )


class UsersLearner(Learner):
    """A function `(table, counts, rng)` that returns one speaker's weights, in order or by name."""

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        weights = np.zeros((len(counts), len(self.table.constraints)))
        function = self.settings.learner
        with errors_from(f"The learner {getattr(function, '__name__', function)}"):
            for row, heard, key in zip(weights, counts, keys.tolist(), strict=True):
                learned = function(self.table, heard.copy(), np.random.default_rng(key))
                Grammar(self.table, row).weights = learned
        return weights
