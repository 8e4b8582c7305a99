"""Check settings against a pydantic model, with messages written for people."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from lexevo.errors import InputError, unknown

Model = TypeVar("Model", bound=BaseModel)


class Checked(BaseModel):
    """Immutable settings that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def validate(model: type[Model], values: Mapping[str, Any], *, source: object = None) -> Model:
    """An instance of `model`, or an InputError that names each wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems: dict[str, list[str]] = {}
        for detail in error.errors():
            key, text = _explain(model, values, detail)
            problems.setdefault(key, []).append(text)
        lines = [key + " Or: ".join(dict.fromkeys(texts)) for key, texts in problems.items()]
        raise InputError((f"{source}: " if source else "") + "\n".join(lines)) from None


def _explain(model: type[BaseModel], value: Any, detail: Any) -> tuple[str, str]:
    """The words that name the key, and the words that say what is wrong with it."""
    path: list[str] = []
    owners = models = [model]
    for step in detail["loc"]:
        if isinstance(value, Mapping | list | tuple) and _holds(value, step):
            path.append(str(step))
            value, owners = value[step], models
            fields = [m.model_fields[step] for m in models if step in m.model_fields]
            models = [m for field in fields for m in _models_in(field.annotation)] or models
    key = ".".join(path)
    if detail["type"] == "extra_forbidden":
        known = dict.fromkeys(name for owner in owners for name in owner.model_fields)
        where = f" in {'.'.join(path[:-1])}" if path[:-1] else ""
        return f"{unknown('setting', detail['loc'][-1], known)}{where and f' (Found{where}.)'}", ""
    if detail["type"] == "missing":
        return f"{'.'.join([*path, str(detail['loc'][-1])])} is missing.", ""
    message = detail["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if isinstance(value, Mapping) and detail["type"] == "value_error":
        return (f"{key}: " if key else ""), message
    return f"{key} = {value!r:.80} is not valid. ", message


def _holds(container: Any, step: str | int) -> bool:
    if isinstance(container, Mapping):
        return step in container
    return isinstance(step, int) and step < len(container)


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if inner := get_args(annotation):
        return [model for argument in inner for model in _models_in(argument)]
    return (
        [annotation] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []
    )
