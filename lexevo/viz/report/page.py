"""What a report is made of, and how it becomes one HTML file."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from matplotlib.figure import Figure

from lexevo.files.writing import replacing
from lexevo.viz.figures import Plot, draw, heighten

# Inches. A half picture is as wide as a phone allows, if its text is to stay readable.
WIDE, HALF = (9.2, 3.9), (4.3, 3.1)
_BYTES_AN_INCH = 20_000  # Of width. The marks of a larger drawing are embedded as an image.
_WRAPPED_TEXT = 16  # The fewest characters across in which a column of text still reads well.
_LONGEST_WORD = 24
_BREAKS = re.compile(" |(?<=[a-z]-)(?=[a-z])")


class Picture(NamedTuple):
    source: str
    caption: str
    half: bool = False
    narrow: str = ""  # The source of the same plot, drawn for a phone.


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    folded: str = ""  # If given, the table is hidden behind these words.
    text_columns: int = 1

    @property
    def column_widths(self) -> list[int]:
        """The characters across that each column needs, with no number or usual word broken."""
        widths = []
        for number, cells in enumerate(zip(self.headings, *self.rows, strict=True)):
            texts = [str(cell).replace("\N{WORD JOINER}", "") for cell in cells]
            width = max(len(word) for text in texts for word in _BREAKS.split(text))
            if number < self.text_columns:
                wrapped = min(max(map(len, texts[1:]), default=0), _WRAPPED_TEXT)
                width = max(min(width, _LONGEST_WORD), wrapped)
            widths.append(width + 2)
        return widths


class Command(NamedTuple):
    text: str


class Tile(NamedTuple):
    value: str
    label: str
    note: str = ""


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
    introduction: Sequence[str] = ()  # Paragraphs on what was done, which come before the lead.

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
        blocks = (block for section in self.sections for block in section.blocks)
        widths = {sum(block.column_widths) for block in blocks if isinstance(block, Table)}
        return templates.get_template("page.html").render(page=self, widths=sorted(widths)).encode()


def picture(
    caption: str, plot: Plot, *data: Any, half: Any = False, height: float = 0, **options: Any
) -> Picture:
    """A plot across the page or `half` of it, with any `height` of its own in inches."""

    def source(size: tuple[float, float]) -> str:
        figure = draw(plot, *data, size=(size[0], height or size[1]), **options)
        with warnings.catch_warnings():
            # A browser draws the text, and finds any script that Matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            if len(svg := _svg(heighten(figure))) > _BYTES_AN_INCH * size[0]:
                for marks in (mark for ax in figure.axes for mark in (*ax.collections, *ax.lines)):
                    marks.set_rasterized(True)
                svg = _svg(figure)
        return f"data:image/svg+xml,{svg}"

    if half:
        return Picture(source(HALF), caption, True)
    return Picture(source(WIDE), caption, False, source(HALF))


def _svg(figure: Figure) -> str:
    figure.savefig(content := io.BytesIO(), format="svg", dpi=130, metadata={"Date": None})
    return quote(content.getvalue().replace(b"\n", b" "), safe=" /:;=,()+")
