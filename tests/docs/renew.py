"""Follow pages of the manual, and renew the outputs and figures that they show."""

import argparse
import shutil
import tempfile
from pathlib import Path

from tests.docs.pages import PAGES, ROOT, follow, own_figures


def renewed_output(step):
    """An output that ends in a line of … keeps its length."""
    lines = [line.rstrip() for line in step.printed.strip("\n").splitlines()]
    shown = step.shown.splitlines()
    if shown[-1:] == ["…"]:
        lines[len(shown) - 1 :] = ["…"]
    return "\n".join(lines) + "\n"


def renew(page):
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for step in reversed(follow(page, Path(folder))):
            if not step.is_as_shown():
                start, end = step.shown_at
                text = text[:start] + renewed_output(step) + text[end:]
        for name in own_figures(page):
            shutil.copy(Path(folder, name), ROOT / "docs" / "figures")
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="all of them, unless given")
    named = {page.name: page for page in PAGES}
    for page in parser.parse_args().pages or PAGES:
        if page.name not in named:
            parser.error(f"{page} is not a page of the manual.")
        renew(named[page.name])
