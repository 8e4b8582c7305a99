"""What all events share, a change of settings, and users' own events."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from lexevo.errors import InputError, errors_from
from lexevo.validation import Checked

# A SpeechCommunity, whose settings hold these events.
Model = Any


class Event(Checked):
    """`changes` lets checks come sooner and reports skip work. The default is always safe.

    With "state", the same speakers keep the same ties.
    """

    changes: ClassVar[Literal["state", "ties", "arrivals", "departures", "anything"]] = "anything"

    generation: int = Field(ge=0, description="It happens first thing in this generation.")
    every: int | None = Field(None, ge=1, description="It happens again at this interval.")
    until: int | None = Field(None, ge=0, description="The last generation in which it may recur.")

    @model_validator(mode="after")
    def _recurs_sensibly(self) -> Self:
        if self.until is not None and (self.every is None or self.until < self.generation):
            raise InputError("until needs every, and cannot come before generation.")
        return self

    @property
    def network_depends_on_state(self) -> bool:
        """Whether what it does to the network may depend on speakers' words, grammars or ages."""
        return self.changes != "state"

    def is_due(self, generation: int) -> bool:
        if generation <= self.generation or not self.every:
            return generation == self.generation
        over = self.until is not None and generation > self.until
        return not over and (generation - self.generation) % self.every == 0

    def named_in_errors(self) -> AbstractContextManager[None]:
        return errors_from(f"The event at generation {self.generation}")

    def check(self, model: Model) -> None:
        """Refuse names that do not fit the community."""

    def check_speakers(self, model: Model) -> None:
        """Refuse what does not fit the speakers now present."""

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        raise NotImplementedError


class Set(Event):
    """Change settings."""

    changes = "state"

    action: Literal["set"]
    settings: dict[str, Any] = Field(description="The new values.")
    group: str | None = Field(None, description="Change them for this one of `groups` alone.")

    def check(self, model: Model) -> None:
        model.settings.changed_during_run(self.settings, self.group)

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        model.configure(group=self.group, **self.settings)


class OwnEvent(Event):
    """The user's function, which is called with the model, a generator and any further keys."""

    model_config = ConfigDict(extra="allow")

    action: Callable[..., Any]

    def check(self, model: Model) -> None:
        try:
            inspect.signature(self.action).bind(model, None, **self.model_extra or {})
        except TypeError as error:
            raise InputError(
                f"An action takes the model, a generator and the event's other keys: {error}."
            ) from None

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        if (result := self.action(model, rng, **self.model_extra or {})) is not None:
            raise InputError(
                f"The action returned a {type(result).__name__}, which would be ignored. It should "
                "change the model itself, as in model.network = graph."
            )
