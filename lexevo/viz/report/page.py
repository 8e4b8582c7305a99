"""What a report is made of, and how it becomes one HTML file."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from matplotlib.figure import Figure

from lexevo.files.writing import replacing
from lexevo.viz.figures import Plot, draw

WIDE, HALF = (9.2, 3.9), (4.9, 3.3)
_LARGEST_DRAWING = 280_000  # Bytes. A report has at most 23 pictures.


class Picture(NamedTuple):
    source: str
    caption: str
    half: bool = False


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    folded: str = ""  # If given, the table is hidden behind these words.
    text_columns: int = 1


class Command(NamedTuple):
    text: str


class Tile(NamedTuple):
    value: str
    label: str


class Section(NamedTuple):
    """Each block is a paragraph's text, or an object that the template knows by its type."""

    title: str
    blocks: Sequence[Any]


@dataclass
class Page:
    kind: str
    title: str
    lead: str
    tiles: list[Tile]
    sections: list[Section]
    about: str = ""
    warnings: list[str] = field(default_factory=list)

    def write(self, path: Path) -> Path:
        with replacing(path) as file:
            file.write(self.html())
        return path

    def html(self) -> bytes:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["kind"] = lambda block: type(block).__name__
        return templates.get_template("page.html").render(page=self).encode()


def picture(caption: str, plot: Plot, *data: Any, half: Any = False, **options: Any) -> Picture:
    figure = draw(plot, *data, size=HALF if half else WIDE, **options)
    if len(source := _svg(figure)) > _LARGEST_DRAWING:
        for marks in (*figure.axes[0].collections, *figure.axes[0].lines):
            marks.set_rasterized(True)
        source = _svg(figure)
    return Picture(f"data:image/svg+xml,{source}", caption, half)


def _svg(figure: Figure) -> str:
    with warnings.catch_warnings():
        # A browser draws the text, and finds any script that Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(content := io.BytesIO(), format="svg", dpi=110, metadata={"Date": None})
    return quote(content.getvalue().replace(b"\n", b" "), safe=" /:;=,()+")
