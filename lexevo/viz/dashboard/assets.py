"""The page's script and style, which the server and the notebook's widget both send."""

from pathlib import Path

from lexevo.viz.browser import networks

_FOLDER = Path(__file__).with_name("static")


def _read(*names: str) -> str:
    return "\n".join((_FOLDER / name).read_text("utf-8") for name in names)


def script(start: str) -> str:
    """`start` names the file that connects the page to its session."""
    return networks.SCRIPT + _read("charts.js", "controls.js", "cards.js", "dashboard.js", start)


STYLE = networks.STYLE + _read("dashboard.css")
