"""Find a language by name or by file."""

from functools import cache
from os import PathLike
from pathlib import Path

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, read_toml
from lexevo.languages.classes import language_of_classes
from lexevo.languages.language import Language

LANGUAGES = {path.stem: path for path in sorted(Path(__file__).with_name("data").glob("*.toml"))}


def load_language(source: FilePath | Language) -> Language:
    """A built-in language by name, or the language in a TOML file."""
    if isinstance(source, Language):
        return source
    if isinstance(source, str) and source in LANGUAGES:
        return _built_in(source)
    if not isinstance(source, str | PathLike) or not Path(source).is_file():
        raise InputError(f"{unknown('language', source, LANGUAGES)} Or give a language file.")
    return _read(Path(source))


@cache
def _built_in(name: str) -> Language:
    return _read(LANGUAGES[name])


def _read(path: Path) -> Language:
    return language_of_classes(path, read_toml(path))
