import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from mctsplan.cli import run


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def records(self):
        assert self.code == 0, self.err
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    @property
    def record(self):
        (record,) = self.records
        return record

    @property
    def refusal(self):
        assert (self.code, self.out, self.err.count("Error: ")) == (2, "", 1), self.err
        assert "Traceback" not in self.err
        return self.err


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process, from the folder that holds `cli_envs`."""
    monkeypatch.chdir(Path(__file__).parent)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def invoke(words, *more):
        with pytest.raises(SystemExit) as ending:
            run([*words.split(), *map(str, more)])
        return Outcome(ending.value.code, *capsys.readouterr())

    return invoke
