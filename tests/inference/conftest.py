import json
import shlex
import sys

import pytest
from threadpoolctl import threadpool_limits

from lexevo.cli.main import main


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """As the commands have it. Tests that call their parts would otherwise be slower."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Gives a command's status, and its JSON or else all that it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["lexevo", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit:
            main()
        out, errors = capsys.readouterr()
        status = exit.value.code
        return status, json.loads(out) if "--json" in line and not status else out + errors

    return call
