"""Ways to start a dashboard, and to drive it without a browser."""

import base64
import contextlib
import json
import threading
import time

from lexevo.viz.dashboard.launch import recipe_for
from lexevo.viz.dashboard.server import listen
from lexevo.viz.dashboard.session import Session

SMALL = {"network": "karate", "concepts": 50, "monomorphemes": 50, "encounters": 50}


def recipe(code=None, **settings):
    return recipe_for(None, SMALL | settings, 1, code=code)


class Client(contextlib.AbstractContextManager):
    """What a page would know, once its session has nothing left to do."""

    def __init__(self, recipe):
        self.session, self.parts, self.file = Session(recipe), {}, None
        self.act(None)

    def __exit__(self, *_):
        self.session.close()

    def act(self, action, *arguments):
        message = {"action": action, "arguments": arguments}
        while True:
            seen = {name: number for name, (number, _) in self.parts.items()}
            reply = json.loads(
                json.dumps(self.session.answer(message | {"seen": seen}), allow_nan=False)
            )
            self.parts |= reply["parts"]
            self.file = reply["file"] or self.file
            if not (reply["waiting"] or reply["progress"]):
                break
            message = {}
            time.sleep(0.01)
        assert self.parts, reply["problem"]
        self.problems = list(filter(None, [reply["problem"], *self["player"]["problems"]]))

    def __getitem__(self, name):
        return self.parts[name][1]

    @property
    def model(self):
        return self.session.run.model

    @property
    def generation(self):
        return int(self["figures"][0]["text"].split()[0])

    def control(self, key):
        return next(control for control in self["controls"] if control["key"] == key)

    def card(self, name):
        return next(card for card in self["view"]["cards"] if card["name"] == name)

    def download(self, kind):
        self.act("export", kind)
        assert not self.problems
        return base64.b64decode(self.file["content"])


@contextlib.contextmanager
def serving(recipe):
    with listen(recipe, 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()
