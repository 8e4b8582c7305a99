"""The model's attributes that are made from lists of names: its settings, and Mesa's schedulers."""

from collections.abc import Callable
from typing import Any

import mesa

from lexevo.community.settings import Settings
from lexevo.errors import InputError


def add_setting_attributes(model_class: type) -> None:
    for name in Settings.model_fields.keys() - vars(model_class).keys():
        setattr(model_class, name, _setting_attribute(name))


def note_mesa_events(model_class: type) -> None:
    for name in {"schedule_event", "schedule_recurring"} & vars(mesa.Model).keys():
        setattr(model_class, name, _noting_events(name))


def _setting_attribute(name: str) -> property:
    def write(model: Any, value: Any) -> None:
        if "timetable" not in vars(model):
            raise InputError(f"{name} is a setting. Pass {name}=... to super().__init__.")
        model.configure(**{name: value})

    description = Settings.model_fields[name].description
    return property(lambda model: getattr(model.settings, name), write, doc=description)


def _noting_events(name: str) -> Callable[..., Any]:
    """Later versions of Mesa can schedule calls. A model that has any must be stepped alone."""

    def schedule(model: Any, *arguments: Any, **keywords: Any) -> Any:
        model.mesa_events.append(getattr(mesa.Model, name)(model, *arguments, **keywords))
        return model.mesa_events[-1]

    return schedule
