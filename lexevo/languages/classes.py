"""Language files that list their word classes outright."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lexevo.errors import InputError, unknown
from lexevo.languages.language import Language
from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.learners import MAX_WORDS
from lexevo.validation import Checked, validate

MAX_CLASSES = 1024


class ClassEntry(Checked):
    count: int = Field(ge=0, le=MAX_WORDS)
    mass: float = Field(1.0, ge=0, le=1e100)
    compound: bool = False
    violates: bool = False
    violations: dict[str, Annotated[float, Field(ge=-1e4, le=1e4)]] = Field({})


class ClassesFile(Checked):
    blind: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    classes: dict[str, ClassEntry] = Field(min_length=2, max_length=MAX_CLASSES)


def language_of_classes(path: Path, content: dict[str, Any]) -> Language:
    file = validate(ClassesFile, content, source=path)
    constraints = file.blind + file.sensitive
    if not constraints or len(set(constraints)) < len(constraints):
        raise InputError(f"{path}: name each constraint once, under blind or under sensitive.")
    entries = file.classes.values()
    for name in {name for entry in entries for name in entry.violations} - set(constraints):
        raise InputError(f"{path}: {unknown('constraint', name, constraints)}")
    violations = [[entry.violations.get(name, 0.0) for name in constraints] for entry in entries]
    masses = np.array([entry.mass for entry in entries])
    return Language(
        name=path.stem,
        table=ClassTable(
            tuple(file.classes), constraints, np.array(violations), masses / (masses.sum() or 1)
        ),
        counts=np.array([entry.count for entry in entries]),
        compound=np.array([entry.compound for entry in entries]),
        violates=np.array([entry.violates for entry in entries]),
        blind=file.blind,
        files=(path,),
    )
