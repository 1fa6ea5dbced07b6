"""Stored files of format 1. A new one must have all that they have."""

import json
from pathlib import Path

import pytest
from test_solve_command import FILES, QUICK

STORED = Path(__file__).parent / "data" / "format1"


def shape(value, path=""):
    """Each key, with the type of what it holds."""
    if isinstance(value, dict):
        return set().union(*(shape(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(shape(item, f"{path}[]") for item in value))
    return {(path, type(value))}


def lines(path):
    return path.read_text("utf-8").splitlines()


@pytest.mark.parametrize("kind", ["shop", "tour", "routes", "board"])
def test_solve_writes_the_stored_keys_and_columns(cli, tmp_path, kind):
    (tmp_path / kind).write_text(FILES[kind], "utf-8")
    new = cli(f"{QUICK} --json", tmp_path / kind, "--output", tmp_path / "new.csv").record
    old = json.loads((STORED / f"{kind}.json").read_text("utf-8"))
    assert shape(new) >= shape(old)
    assert all(new[key] == old[key] for key in ("format", "version", "objective"))
    assert lines(tmp_path / "new.csv")[0].startswith(lines(STORED / f"{kind}.csv")[0])


def test_a_stored_match_has_its_keys_kept_and_its_records_read(cli):
    old = json.loads((STORED / "match.json").read_text("utf-8"))
    new = cli("match tic-tac-toe random random --games 20 --json").record
    assert shape(new) >= shape(old)
    assert (new["format"], new["version"]) == (old["format"], old["version"])
    assert {"win", "loss"} <= {game["result"] for game in old["records"]}
    for game in (game for game in old["records"] if game["result"] != "draw"):
        *earlier, _ = game["moves"].split()
        verdict = cli("analyse tic-tac-toe --simulations 500 --json --moves", " ".join(earlier)).record
        assert verdict["proven"] == "win"
        assert (len(earlier) % 2 == game["seat"]) == (game["result"] == "win")
