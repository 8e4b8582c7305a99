"""Pack users' code for processes that cannot import it as it now stands."""

import functools
import inspect
import io
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import cloudpickle

from lexevo.community.rules.marking import keep_text
from lexevo.errors import InputError
from lexevo.experiments.design.runs import Run
from lexevo.experiments.design.users_code import is_users


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A function under functools.cache would travel by name alone.
        if isinstance(value, functools._lru_cache_wrapper) and is_users(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if inspect.isfunction(value) and is_users(value.__module__):
            keep_text(value)  # A compiled rule may call it where its file cannot be read.
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def parcel(contents: Any, runs: Iterable[Run]) -> bytes:
    """A pickle of the contents, which holds what it needs of the modules behind these runs."""
    names = {name for run in runs for name in run.point.fingerprint.modules} & sys.modules.keys()
    with ExitStack() as stack:
        for name in names - cloudpickle.list_registry_pickle_by_value() - {"__main__"}:
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            _Pickler(file := io.BytesIO()).dump(contents)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"Your classes or reporters cannot go to another process ({error}). "
                "Set threads=1, and give no client."
            ) from None
    return file.getvalue()
