"""The dashboard in a notebook. It talks through the kernel, and so opens no port."""

from typing import Any

import anywidget

from lexevo.community.model import SpeechCommunity
from lexevo.viz.dashboard import assets
from lexevo.viz.dashboard.recipe import Recipe
from lexevo.viz.dashboard.session import Session


class Dashboard(anywidget.AnyWidget):
    _esm = assets.script("in_notebook.js")
    _css = assets.STYLE

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self._session = Session(recipe)
        self.on_msg(self._answer)

    def _answer(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        self.send({"id": message["id"], "reply": self._session.answer(message)})

    @property
    def community(self) -> SpeechCommunity:
        """The model that is on show. Stop the run before you read it."""
        return self._session.run.model

    def close(self) -> None:
        self._session.close()
        super().close()
