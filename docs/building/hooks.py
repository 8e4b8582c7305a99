"""MkDocs hooks: the reference of the commands, and a search index that loads from disk."""

import html
from pathlib import Path

from typer.main import get_command

from lexevo.cli.main import app


def row(parameter):
    is_option = parameter.param_type_name == "option"
    name = ", ".join(parameter.opts + parameter.secondary_opts) if is_option else parameter.name
    default = parameter.show_default if isinstance(parameter.show_default, str) else None
    default = default or parameter.default
    meaning = html.escape(parameter.help or "", quote=False).replace("*", r"\*")
    shown = "" if default is None or default is False else default
    return f"| `{name if is_option else name.upper()}` | {meaning} | {shown} |"


def section(name, command):
    table = ["| Argument | Meaning | Default |", "|---|---|---|", *map(row, command.params)]
    return "\n".join([f"## lexevo {name}", "", command.help, "", *table, ""])


def on_page_markdown(markdown, **_):
    if "<!-- commands -->" not in markdown:
        return markdown
    sections = (section(*command) for command in get_command(app).commands.items())
    return markdown.replace("<!-- commands -->", "\n".join(sections))


def on_post_build(config):
    """A page that is opened from disk may load a script, but may not fetch a file."""
    index = Path(config.site_dir, "search", "search_index.json")
    script = f"const searchIndex = {index.read_text(encoding='utf-8')};"
    index.with_suffix(".js").write_text(script, encoding="utf-8")
