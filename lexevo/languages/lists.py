"""The keys of a language file that names word lists, and the reading of those lists."""

import re
from collections.abc import Mapping, Sequence
from os.path import relpath
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, StrictInt, field_validator

from lexevo.errors import InputError
from lexevo.files.paths import tell
from lexevo.maxent.sparse import NO_VIOLATION
from lexevo.phonology.sites import Pattern
from lexevo.phonology.spelling import is_epitran_code
from lexevo.phonology.wordlists import ENGLISH, CompoundList, WordList
from lexevo.phonotactics.leaks.inputs import read_lists
from lexevo.validation import Checked

MAX_PATTERNS = 8
MAX_RESTRICTIONS = 200
INDUCED = "induced"


class ListsFile(Checked):
    # For each key that can name a file, the values that name something built in instead.
    BUILT_IN: ClassVar[dict[str, tuple[str, ...]]] = {
        "compounds": (ENGLISH,),
        "monomorphemes": (ENGLISH,),
        "features": ("ipa", "arpabet"),
        "orthography": (),
        "dictionary": (),
    }

    compounds: str
    monomorphemes: str
    features: str | None = None
    members: str | tuple[str, ...] | None = None
    frequency_column: str | None = Field(None, min_length=1)
    orthography: str | None = None
    dictionary: str | None = None
    define: dict[str, str] | None = None
    skip_unknown: bool = False
    identical: str | None = None

    @classmethod
    def check_names(cls, names: Any, heading: str) -> None:
        for name in names:
            if name in cls.model_fields:
                raise InputError(f"Move {name} above [{heading}], where it is read as a setting.")
            if not is_name(name):
                raise InputError(
                    f"{name!r:.80} cannot name a pattern. Use at most 40 letters, digits and "
                    f"hyphens. {NO_VIOLATION!r} and the prefix 'non-' are taken."
                )

    def files(self, folder: Path) -> dict[str, Path]:
        """The files that it names, by key."""
        return {
            key: folder / Path(name).expanduser()
            for key, built_in in self.BUILT_IN.items()
            if isinstance(name := getattr(self, key), str)
            and name.lower() not in built_in
            and not (key == "orthography" and is_epitran_code(name))
        }

    def sources(self, folder: Path) -> dict[str, Any]:
        """The lists, and the options of their readers."""
        keys = (*ListsFile.BUILT_IN, "members", "define", "skip_unknown")
        files = self.files(folder)
        return {key: files.get(key, getattr(self, key)) for key in keys}

    def read(self, folder: Path) -> tuple[CompoundList, WordList]:
        """Both lists. The user is told what was left out of them, changed or not used."""
        compounds, monomorphemes = read_lists(**self.sources(folder))
        assert monomorphemes is not None
        for each, used in ((compounds, self.frequency_column), (monomorphemes, None)):
            for note in each.notes(used) if each.source != ENGLISH else ():
                tell(each.source, note)
        return compounds, monomorphemes

    def frequencies(
        self, compounds: CompoundList, rows: Sequence[int] | np.ndarray
    ) -> np.ndarray | None:
        """The numbers in `frequency_column` for these rows, if there is one."""
        if not (column := self.frequency_column):
            return None
        table, found = compounds.origin.table, []
        for word, cell in enumerate(compounds.column(column)):
            if not cell:
                raise compounds.error(word, f"{column} is blank. Give each compound a frequency.")
            found.append(table.sheet.number(table.positions[compounds.rows[word]], cell))
            if not 0 <= found[-1] < np.inf:
                raise compounds.error(word, f"a frequency is 0 or more, and not {cell!r:.80}.")
        if not any(found):
            raise InputError(f"every compound has a frequency of 0 in the column {column!r}.")
        return np.array(found)[rows]


class PatternsFile(ListsFile):
    patterns: dict[str, str] = Field(min_length=1)
    single: bool = False
    max_distance: StrictInt | None = Field(None, ge=1)

    @field_validator("patterns", mode="before")
    @classmethod
    def _named(cls, patterns: Any) -> Any:
        if not isinstance(patterns, dict):
            raise InputError('Write [patterns], and under it lines such as stop = "geminate: p t".')
        if len(patterns) > MAX_PATTERNS:
            raise InputError(
                f"[patterns] takes at most {MAX_PATTERNS}. For more, write [phonotactics] instead."
            )
        cls.check_names(patterns, "patterns")
        return patterns


class PhonologyFile(ListsFile):
    BUILT_IN = ListsFile.BUILT_IN | {"phonotactics": (INDUCED,), "tiers": ("auto", "none")}

    name: str | None = Field(None, min_length=1, max_length=200)
    phonotactics: str | dict[str, str]
    tiers: str | tuple[str, ...] | None = None
    max_constraints: StrictInt | None = Field(None, ge=1, le=MAX_RESTRICTIONS)
    keep_long: bool = False

    @field_validator("phonotactics", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if not (given and isinstance(given, str | dict)):
            raise InputError(
                'Write phonotactics = "induced", the path of a grammar file, or [phonotactics] '
                'with lines such as stop = "geminate: p t" under it.'
            )
        if isinstance(given, dict):
            if len(given) > MAX_RESTRICTIONS:
                raise InputError(f"Give at most {MAX_RESTRICTIONS} patterns, not {len(given):,}.")
            cls.check_names(given, "phonotactics")
            for name, pattern in given.items():
                if not isinstance(pattern, str):
                    raise InputError(f'Write {name} = "pattern", with the pattern in quotes.')
        return given

    @field_validator("tiers", mode="before")
    @classmethod
    def _keyword_or_classes(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in cls.BUILT_IN["tiers"]:
            return given.lower()
        return [given] if isinstance(given, str) and given.startswith(("[", "{")) else given

    @property
    def induced(self) -> bool:
        return isinstance(self.phonotactics, str) and self.phonotactics.lower() == INDUCED


def language_file(keys: Mapping[str, Any], grammar: str, folder: Path) -> bytes:
    """A language file for this folder. Its paths are relative, so that a project can be moved."""
    import tomli_w

    def written(value: Any) -> Any:
        if not isinstance(value, Path):
            return value
        same_drive = value.anchor == folder.anchor
        return Path(relpath(value.resolve(), folder.resolve()) if same_drive else value).as_posix()

    content = {key: written(value) for key, value in keys.items()}
    return tomli_w.dumps({"name": folder.name, **content, "phonotactics": grammar}).encode()


def check_patterns(patterns: Mapping[str, Pattern], identical: str | None) -> None:
    # Each pattern gets a structure-blind constraint, which must not see the boundary.
    for name, pattern in patterns.items():
        if pattern.names_boundary:
            raise InputError(
                f"{name} = {pattern.name!r} names the morpheme boundary, so it cannot be "
                f"structure-blind. Write it without the boundary: speakers then have *{name}+, "
                "which counts only there."
            )
    if identical and not any(each.has_identity for each in patterns.values()):
        raise InputError("identical applies only to a geminate, or to a constraint with [=1].")


def is_name(name: str) -> bool:
    return name != NO_VIOLATION and bool(re.fullmatch(r"(?!non-)\w[\w-]{0,39}", name))


def joined(compounds: CompoundList, left: int, right: int) -> str:
    """The first member of one compound with the second of another."""
    stems = compounds.first_spellings[left], compounds.second_spellings[right]
    # A list without spellings shows its transcriptions, which have spaces of their own.
    return (" + " if " " in "".join(stems) else " ").join(stems)
