"""Docstrings explain every parameter, and their examples run."""

import copy
import doctest
import importlib
import inspect
import re
import shutil

import networkx as nx
import numpy as np
import pytest
import yaml

import lexevo
from tests.docs.pages import ROOT

API = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
ENTRIES = {
    name: (yaml.safe_load(options) or {}).get("options", {})
    for name, options in re.findall(r"(?m)^::: lexevo\.(\w+)\n((?:    .*\n)*)", API)
}
# Users get the other classes from a function, and never call them.
CONSTRUCTED = ("SpeechCommunity", "State", "Constraint")
SLOW = (".reproduce", ".sensitivity", ".beside_attested")


def shown_members(owner, options):
    if "members" in options:
        return options["members"] or []
    hidden = [each.removeprefix("!") for each in options.get("filters", ["!^_"])]
    names = getattr(owner, "__all__", vars(owner))
    return [name for name in names if not any(re.search(each, name) for each in hidden)]


def documented_callables():
    for name, options in ENTRIES.items():
        entry = getattr(lexevo, name)
        if not (inspect.isclass(entry) or inspect.ismodule(entry)):
            yield name, entry
            continue
        if name in CONSTRUCTED:
            yield name, entry
        for member in shown_members(entry, options):
            method = getattr(entry, member, None)
            if inspect.isfunction(method) or inspect.ismethod(method):
                yield f"{name}.{member}", method


def explained(function):
    section = re.search(r"(?m)^Args:\n((?:    .*\n?)+)", inspect.getdoc(function) or "")
    return re.findall(r"(?m)^    \*{0,2}(\w+): \S", section[1]) if section else []


def test_the_reference_has_every_public_name():
    assert set(lexevo.__all__) - set(ENTRIES) == {"Settings", "NetworkSettings"}


def test_every_parameter_is_explained():
    wrong = {}
    for name, function in documented_callables():
        parameters = set(inspect.signature(function).parameters) - {"self"}
        if missing_or_gone := parameters.symmetric_difference(explained(function)):
            wrong[name] = sorted(missing_or_gone)
    assert not wrong, "\n".join(f"The Args of {name}: {which}" for name, which in wrong.items())


def examples():
    for path in sorted((ROOT / "lexevo").rglob("*.py")):
        if ">>> " in path.read_text(encoding="utf-8"):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            module = importlib.import_module(name.removesuffix(".__init__"))
            for found in doctest.DocTestFinder().find(module):
                marks = [pytest.mark.slow] if found.name.endswith(SLOW) else []
                if found.examples:
                    yield pytest.param(found, id=found.name, marks=marks)


@pytest.fixture(scope="module")
def results():
    return lexevo.sweep(
        vary={"network": ["ring", "complete"], "speakers": [6, 8], "encounter_selection": [0, 1]},
        groups={"north": {"size": 3}},
        concepts=20,
        monomorphemes=20,
        coinages=4,
        encounters=20,
        generations=50,
        lifespan=5,
        word_histories=True,
        replicates=3,
        seed=1,
    )


@pytest.mark.parametrize("found", list(examples()))
def test_the_example_runs_and_gives_what_it_shows(found, results, tmp_path, monkeypatch):
    """The top of docs/api.md tells readers of these names and files."""
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    at_hand = {name: getattr(lexevo, name) for name in lexevo.__all__} | found.globs
    at_hand |= {"lexevo": lexevo, "np": np, "nx": nx, "results": results}
    at_hand["model"] = lexevo.SpeechCommunity(network="karate", rng=1)
    found = copy.copy(found)
    found.globs = at_hand
    for example in found.examples:
        example.want = example.want or "..."  # An example need not show its value.
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(found, out=report.append).failed, "".join(report)
