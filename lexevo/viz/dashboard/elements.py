"""Small pieces of the page. Every string goes in as text, never as markup."""

from collections.abc import Callable
from typing import Any

import solara
from solara import v


def tag(name: str, *children: Any, css: str = "", **attributes: str) -> Any:
    return v.Html(tag=name, children=list(children), class_=css, attributes=attributes)


@solara.component
def Entry(label: str, text: str, on_text: Callable[[str], None], hint: str = "") -> Any:
    """A text field that reports on Enter, or when it is left."""
    typed, set_typed = solara.use_state(text)
    solara.use_effect(lambda: set_typed(text), [text])
    field = v.TextField(
        label=label,
        v_model=typed,
        on_v_model=set_typed,
        placeholder=hint,
        dense=True,
        hide_details=True,
    )
    v.use_event(field, "change", lambda _widget, _event, value: on_text((value or "").strip()))
    return field


def _ignore(_click: Any) -> None:
    pass


def image(source: str, description: str, on_point: Callable[[Any], Any] = _ignore) -> Any:
    """`on_point` gets the place of a click, as shares of the width and height."""
    return _Image(source=source, description=description, event_point=on_point)


def word_list(words: list[dict[str, Any]], on_concept: Callable[[int], Any] = _ignore) -> Any:
    """`on_concept` gets the concept of the word clicked."""
    return _Words(words=words, event_pick=on_concept)


@solara.component_vue("picture.vue")
def _Image(source: str, description: str, event_point: Callable[..., Any]) -> Any: ...


@solara.component_vue("words.vue")
def _Words(words: list[dict[str, Any]], event_pick: Callable[..., Any]) -> Any: ...
