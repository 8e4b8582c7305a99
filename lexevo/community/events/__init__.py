"""Things that happen to a community at the start of a generation."""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Discriminator, Tag

from lexevo.community.events.base import Event, OwnEvent, Set
from lexevo.community.events.people import Decline, Grow, Immigrate, Migrate
from lexevo.community.events.ties import Join, Reconnect, Rewire, Split
from lexevo.community.events.words import Borrow, Introduce
from lexevo.errors import InputError, unknown

__all__ = ["ACTIONS", "AnyEvent", "Borrow", "Event", "Set"]

_BUILT_IN = (
    Set,
    *(Rewire, Reconnect, Split, Join),
    *(Migrate, Grow, Immigrate, Decline),
    *(Introduce, Borrow),
)
ACTIONS: dict[str, type[Event]] = {
    get_args(kind.model_fields["action"].annotation)[0]: kind for kind in _BUILT_IN
}
_OWN = "own event"


def _action_of(event: Any) -> Any:
    action = event.get("action") if isinstance(event, dict) else getattr(event, "action", None)
    return _OWN if callable(action) else action


def _known(event: Any) -> Any:
    if (action := _action_of(event)) is None:
        raise InputError("An event is a table with a generation and an action.")
    if not isinstance(action, str) or action not in (*ACTIONS, _OWN):
        raise unknown("action", action, [*ACTIONS, "or a function of your own"])
    return event


_tagged: Any = Annotated[OwnEvent, Tag(_OWN)]
for _action, _kind in ACTIONS.items():
    _tagged |= Annotated[_kind, Tag(_action)]  # type: ignore[valid-type]
AnyEvent = Annotated[_tagged, Discriminator(_action_of), BeforeValidator(_known)]  # type: ignore[valid-type]
