"""Follow a page of the manual as a reader would. docs/contributing.md lists the kinds of block."""

import doctest
import io
import os
import re
import runpy
import shlex
import shutil
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from lexevo.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r'^```(?P<kind>\w*)(?: title="(?P<file>[^"]+)")?\n(?P<code>(?:.*\n)*?)```\n'
    r"(?:\n```text\n(?P<shown>(?:.*\n)*?)```\n)?",
    re.MULTILINE,
)


@dataclass
class Step:
    kind: str
    file: str | None
    code: str
    line: int
    shown: str | None
    shown_at: tuple[int, int]
    printed: str = ""

    def is_as_shown(self):
        """Spacing does not count, and … stands for any text."""
        return self.shown is None or doctest.OutputChecker().check_output(
            self.shown.replace("…", "..."),
            self.printed.replace("…", "..."),
            doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE,
        )


def steps(page):
    text = page.read_text(encoding="utf-8")
    return [
        Step(
            *block.group("kind", "file", "code"),
            line=text.count("\n", 0, block.start()) + 1,
            shown=block["shown"],
            shown_at=block.span("shown"),
        )
        for block in BLOCK.finditer(text)
        if block["kind"] in ("python", "sh") or block["file"]
    ]


def run_commands(code):
    """Run them in this process, which saves importing the libraries again for each."""
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "lexevo", f"Put this in a bash block, which is not run: {line}"
            assert not app(words[1:], prog_name="lexevo", standalone_mode=False), line


def follow(page, folder):
    """Take the page's steps in `folder`, and give them with what each printed."""
    shutil.copytree(ROOT / "docs" / "examples", folder / "docs" / "examples")
    taken, output = steps(page), io.StringIO()

    def finish(number):
        step = taken[number]
        if step.file:
            Path(step.file).write_text(step.code, encoding="utf-8")
        elif step.kind == "sh":
            run_commands(step.code)
        step.printed = output.getvalue().replace(str(folder), "…")
        output.seek(0)
        output.truncate()

    # Compiled rules need a file. Its lines are the page's, so that a traceback points there.
    lines = []
    for number, step in enumerate(taken):
        lines += [""] * (step.line - len(lines))
        lines += step.code.splitlines() if step.kind == "python" and not step.file else []
        lines += [f"_finish({number})"]
    script = folder / f"{page.name}.py"
    script.write_text("\n".join(lines), encoding="utf-8")
    with chdir(folder), redirect_stdout(output), patch.dict(os.environ, COLUMNS="100"):
        runpy.run_path(str(script), {"_finish": finish}, run_name="__main__")
    return taken


def own_figures(page):
    """The figures that a page shows and that its own steps save."""
    code = "".join(step.code for step in steps(page))
    shown = re.findall(r"figures/([\w-]+\.png)\)", page.read_text(encoding="utf-8"))
    return [name for name in shown if name in code]
