"""Algorithms and rules from a user's own file, in every command."""

import json
import sys
from pathlib import Path

import pytest

OWN = """
import math
import mctsplan

print("a line that must not reach the results")
WEIGHT = 0.7

@mctsplan.compiled
class Ucb(mctsplan.Selection):
    def score(self, node, edge, rng):
        return edge.value + WEIGHT * math.sqrt(math.log(node.visits) / edge.visits)

def mine(depth=None):
    return mctsplan.uct(selection=Ucb(), depth=depth)
"""
TEXTS = ["own_rule.py:mine", "own_rule.py:mine:depth=5", "own_rule:mine", "uct:selection=own_rule.py:Ucb"]
STUDY = """
envs = ["mctsplan/TicTacToe-v0"]
contenders = ["own_rule.py:mine", "own_rule.py:Ucb", "uct:selection=own_rule.py:Ucb"]
budgets = [{ simulations = 20 }]
episodes = 2
output = "results.jsonl"
"""


@pytest.fixture
def own(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_rule.py").write_text(OWN)
    yield tmp_path / "own_rule.py"
    sys.modules.pop("own_rule", None)


@pytest.mark.parametrize("text", TEXTS)
def test_analyse_and_play(cli, own, text):
    found = cli("analyse tic-tac-toe --simulations 300 --json --moves a1a2b1b2 --algorithm", text).record
    assert found["move"] == "c1"
    played = cli("play mctsplan/TicTacToe-v0 --simulations 300 --json --algorithm", text).record
    assert played["returns"][0] >= 0


def test_a_match_is_the_same_with_workers(cli, own):
    words = f"match tic-tac-toe {TEXTS[1]} {TEXTS[3]} --games 4 --simulations 20 --json"
    alone, shared = cli(words).record, cli(words, "--workers", 2).record
    assert [side["algorithm"] for side in shared["sides"]] == [TEXTS[1], TEXTS[3]]
    assert shared["records"] == alone["records"]


def test_compare_takes_labels_and_a_folder_with_an_equals_sign(cli, own):
    folder = own.with_name("c=0.7")
    folder.mkdir()
    own.rename(folder / own.name)
    flags = f"--algorithm c=0.7/{TEXTS[0]} --algorithm deep=c=0.7/{TEXTS[1]}"
    rows = cli(f"compare mctsplan/TicTacToe-v0 --simulations 9 --episodes 1 --json {flags}").record["summary"]
    assert (len(rows), rows[1]["contender"]) == (2, "deep")


def test_a_study_finds_the_file_beside_it_and_resumes_until_the_rule_changes(cli, own):
    folder = own.with_name("study")
    folder.mkdir()
    own = own.rename(folder / own.name)
    (folder / "study.toml").write_text(STUDY)
    episodes = cli("compare study/study.toml --workers 2 --json").record["episodes"]
    assert [episode["error"] for episode in episodes] == [None] * 6

    results = folder / "results.jsonl"
    *kept, last = results.read_text().splitlines(keepends=True)
    results.write_text("".join(kept))
    assert len(cli("compare study/study.toml --json").record["episodes"]) == 6
    assert json.loads(results.read_text().splitlines()[-1])["return"] == json.loads(last)["return"]

    own.write_text(OWN.replace("0.7", "0.8"))
    assert "own_rule.py is not as it was" in cli("compare study/study.toml").refusal


def test_the_example_of_ments_plays_a_match_and_is_compared(cli):
    text = f"{Path(__file__).parents[2] / 'examples/ments.py'}:ments:temperature=0.2"
    match = cli("match tic-tac-toe --games 4 --simulations 500 --workers 2 --json", text, "random").record
    assert (match["sides"][0]["algorithm"], match["losses"]) == (text, 0)
    words = "compare mctsplan/TicTacToe-v0 --simulations 500 --episodes 2 --workers 2 --json --algorithm"
    assert all(episode["return"] >= 0 for episode in cli(words, text).record["episodes"])
