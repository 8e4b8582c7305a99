"""A report is made to be shared, so it names files without the folders of its author's machine."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

_SLASH = r"[/\\]+(?:\.[/\\]+)*"
# Two folders or more, since /p/ may be a phoneme. Between quotes their names may have spaces.
_ANY_FOLDERS = re.compile(
    r"""(?<=["'])(?:[A-Za-z]:|~)?(?:[/\\]+[^/\\"'<>\n]+){2,}[/\\]+(?=[^/\\"'\n]+["'])"""
    r"""|(?<![\w./\\:])(?:[A-Za-z]:|~)?(?:[/\\]+[^/\\\s"'<>]+){2,}[/\\]+(?=\w)"""
)


class FileNames:
    """Shortens the paths of some files, however they were typed, wherever a text has them.

    Files of one name keep as many of their folders as tell them apart.
    """

    def __init__(self, paths: Iterable[object]) -> None:
        files = {PurePosixPath(str(path).replace("\\", "/").lstrip("/")).parts for path in paths}
        endings = Counter(parts[start:] for parts in files for start in range(len(parts)))
        kept: dict[tuple[str, ...], list[str]] = {}
        for parts in sorted(filter(None, files)):
            cut = max((n for n in range(len(parts)) if endings[parts[n:]] == 1), default=0)
            if cut:
                kept.setdefault(parts[:cut], []).append(_SLASH.join(map(_typed, parts[cut:])))
        folders = (f"{_folders(key)}(?={'|'.join(names)})" for key, names in kept.items())
        self._folders = re.compile(
            rf"(?<![\w.-])(?:[~.]{_SLASH})?(?:{'|'.join(folders) or '(?!)'})"
        )

    def shortened(self, text: str) -> str:
        return self._folders.sub("", text)


def without_folders(message: str) -> str:
    """An error's message, which may name any file at all, with no full path."""
    return _ANY_FOLDERS.sub("", message)


def _typed(name: str) -> str:
    """A pattern for a name, also as a shell quotes it."""
    return re.escape(name).replace("'", "(?:'|'\"'\"')")


def _folders(names: tuple[str, ...]) -> str:
    """A pattern for these folders from the root, or from any one of them on."""
    pattern = _SLASH
    for name in names:
        pattern = f"(?:{pattern})?{_typed(name)}{_SLASH}"
    return pattern
