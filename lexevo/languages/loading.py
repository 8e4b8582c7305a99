"""Find a language by name or by file, and read it once for as long as its files are unchanged."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import cache, lru_cache, partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lexevo.errors import InputError, unknown
from lexevo.files.paths import file_and_part, file_of
from lexevo.files.reading import FilePath, read_toml
from lexevo.files.writing import full_path
from lexevo.languages.classes import language_of_classes
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.validation import validate

LANGUAGES = {path.stem: path for path in sorted(Path(__file__).with_name("data").glob("*.toml"))}
_REMEMBERED = 32


def load_language(source: FilePath | Language) -> Language:
    """Read a language, for its word classes, constraints and attested figures.

    Args:
        source: A built-in name, such as `"english"`, or a TOML file.

    >>> load_language("english").attested.ratio < 1
    True
    """
    if isinstance(source, Language):
        return source
    if isinstance(source, str) and source in LANGUAGES:
        return _built_in(source)
    if not isinstance(source, str | PathLike) or not full_path(source).is_file():
        if isinstance(source, PathLike) or str(source).lower().endswith(".toml"):
            raise InputError(f"There is no language file {source}.")
        raise InputError(f"{unknown('language', source, LANGUAGES)} Or give a language file.")
    return _current(full_path(source))


def self_contained(language: Language) -> dict[str, bytes]:
    """The contents of a folder, by name, in which the language's file comes first and needs nothing
    from outside. Comments and the places of the files leave no trace in it."""
    import tomli_w

    path, *others = language.files
    copies: dict[str, bytes] = {}

    def relocated(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: relocated(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(relocated, value))
        for number, file in enumerate(others, 1) if isinstance(value, str) else ():
            on_disk, part = file_and_part(
                full_path(value) if value[:1] == "~" else path.parent / value
            )
            if on_disk == file_of(file):
                copies[name := f"list-{number}{''.join(on_disk.suffixes)}"] = on_disk.read_bytes()
                return f"{name}#{part}" if part else name
        return value

    content = read_toml(path)
    if grammar := induced_grammar(language):
        content = relocated(_without_induction(content)) | {"phonotactics": "grammar.tsv"}
        copies["grammar.tsv"] = grammar.encode()
    else:
        content = relocated(content)
    return {path.name: tomli_w.dumps(content).encode(), **copies}


def induced_grammar(language: Language) -> str | None:
    """The text of a grammar file, to be stored because another version might induce another."""
    if not (isinstance(language, WholePhonology) and language.induced):
        return None
    return language.spelling.grammar_table().to_csv(sep="\t", index=False, lineterminator="\n")


def with_grammar(language: Language, grammar: str | None) -> Language:
    """An induced language, with an earlier `induced_grammar` in place of its own."""
    if not grammar or induced_grammar(language) in (None, grammar):
        return language
    return _with_grammar(language, grammar)


@lru_cache(_REMEMBERED)
def _with_grammar(language: Language, grammar: str) -> Language:
    from lexevo.languages.lists import PhonologyFile
    from lexevo.languages.phonologies.building import language_of_phonology

    path = language.files[0]
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "grammar.tsv")).write_bytes(grammar.encode())
        content = _without_induction(read_toml(path)) | {"phonotactics": str(copy)}
        earlier = language_of_phonology(path, validate(PhonologyFile, content, source=path))
    return replace(earlier, files=language.files, induced=True)


def _without_induction(content: dict[str, Any]) -> dict[str, Any]:
    return {key: content[key] for key in content if key not in ("tiers", "max_constraints")}


@cache
def _built_in(name: str) -> Language:
    return _current(LANGUAGES[name])


def _current(path: Path) -> Language:
    build, lists = _recipe(path, _digest(path))
    return _built(build, tuple(map(_digest, lists)))


def _digest(path: Path) -> bytes | None:
    """Contents, because an edit can leave a file's size and time as they were."""
    if not (path := file_of(path)).is_file():
        return None  # Its reader says what is wrong.
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None


@lru_cache(_REMEMBERED)
def _recipe(path: Path, digest: bytes | None) -> tuple[Callable[[], Language], tuple[Path, ...]]:
    """How to build a file's language, and the other files that it needs."""
    content = read_toml(path)
    if "classes" in content:
        return partial(language_of_classes, path, content), ()
    from lexevo.languages.lists import PatternsFile, PhonologyFile

    if not content.keys() & {*PatternsFile.model_fields, "phonotactics"}:
        raise InputError(
            f"{path} is not a language file. It needs either compounds and monomorphemes with "
            "[patterns] or phonotactics, or [classes] and their constraints."
        )
    if {"patterns", "phonotactics"} <= content.keys():
        raise InputError(f"{path}: give [patterns] or phonotactics, not both.")
    if not {"patterns", "phonotactics"} & content.keys():
        for key in content.keys() - PatternsFile.model_fields.keys():
            if get_close_matches(key.lower(), ["phonotactics"]):
                raise InputError(f"{path}: Unknown setting {key!r}. Did you mean 'phonotactics'?")
    build: Callable[[Path, Any], Language]
    if "phonotactics" in content:
        from lexevo.languages.phonologies.building import language_of_phonology as build
    else:
        from lexevo.languages.patterns import language_of_patterns as build
    file = validate(
        PhonologyFile if "phonotactics" in content else PatternsFile, content, source=path
    )
    return partial(build, path, file), tuple(file.files(path.parent).values())


@lru_cache(_REMEMBERED)
def _built(build: Callable[[], Language], digests: tuple[bytes | None, ...]) -> Language:
    return build()
