"""The examples run and give what they promise."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def figure(output, name):
    return float(re.search(rf"^{name}: (\S+)$", output, re.MULTILINE)[1])


# The tutorial quotes the two seeded searches of Pair. If they change, so must its text and pictures.
PROMISES = {
    "cartpole": lambda output: figure(output, "return") >= 490,
    "clone_restore": lambda output: figure(output, "moves") == 6 and "(3, 4)" in output,
    "connect_four": lambda output: "moves: 4" in output,
    # Tiger's published optimum, and its optimal policy.
    "exact_belief": lambda output: (
        figure(output, "value") == 19.37
        and re.findall(r"left: (\w+)", output) == ["listen", "listen", "right"]
    ),
    "hooks": lambda output: figure(output, "with hooks") > figure(output, "without hooks"),
    "knapsack": lambda output: figure(output, "value") == figure(output, "by dynamic programming"),
    "ments": lambda output: output.startswith("action 4"),
    "own_environment": lambda output: figure(output, "profit") > 20,
    "pair": lambda output: output.startswith("action 2, value 0.972") and "box 0 is box 1" in output,
    "pair_phases": lambda output: "simulation 6: boxes (3, 2, 0, 1), reward -1" in output,
    "thompson": lambda output: output.startswith("action 3"),
    "sailing": lambda output: figure(output, "mean regret") < 0.5,
}


# At its full size AlphaZero takes minutes, so learning/test_alphazero_example.py has it.
@pytest.mark.parametrize(
    "name", sorted(path.stem for path in EXAMPLES.glob("*.py") if not path.stem.startswith("alphazero"))
)
def test_example(name, capsys, tmp_path):
    # In this process: a new one for each would spend most of its time on imports.
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert PROMISES[name](output), output
    for picture in tmp_path.iterdir():
        assert (ROOT / "docs" / "images" / picture.name).exists()
        assert plt.imread(picture).std() > 0


def test_the_phases_that_are_drawn_account_for_the_whole_tree():
    simulations = list(runpy.run_path(str(EXAMPLES / "pair_phases.py"))["watch"](12, seed=0))
    for simulation in simulations:
        before, after = simulation.before, simulation.after
        path = {simulation.moves[: depth + 1] for depth in range(simulation.depth_in(after))}
        assert {moves for moves in after if after[moves] != before.get(moves)} == path
        assert len(after) - len(before) == simulation.depth_in(after) - simulation.depth_in(before) <= 1
        for moves in path:
            visits, value = before.get(moves, (0, 0.0))
            reward = simulation.reward if len(moves) % 2 else -simulation.reward
            assert after[moves] == pytest.approx((visits + 1, (visits * value + reward) / (visits + 1)))
