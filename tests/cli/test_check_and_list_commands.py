import gymnasium as gym
import pytest

from mctsplan.adapters.gymnasium.registry import make_env
from mctsplan.algorithms.presets import PRESETS

MODEL = """
import gymnasium, mctsplan

class Tally:
    action_space = gymnasium.spaces.Discrete(2)

    def initial_state(self, rng):
        return mctsplan.State(total=0)

    def step(self, state, action):
        state.total += action
        return 1.0, state.total == 3
"""


@pytest.mark.parametrize(
    ("problem", "name"),
    [
        ("tic-tac-toe", "TicTacToe"),
        ("cli_envs:CliCounter-v0", "CliCounter-v0"),
        ("cli_envs:Counter", "Counter"),
        ("cli_envs:CliMaskedInInfo", "CliMaskedInInfo-v0"),
    ],
)
def test_check_reports(cli, problem, name):
    record = cli("check --json", problem).record
    assert (record["name"], record["warnings"]) == (name, [])
    traits = {"name", "actions", "players", "discount", "deterministic", "masked"}
    assert record.keys() == traits | {"simulator", "algorithm", "steps_per_second", "warnings"}


@pytest.mark.parametrize("file", ["tally.py", "random.py"])
def test_check_loads_a_file_whatever_its_name(cli, tmp_path, file):
    (tmp_path / file).write_text(MODEL)
    assert cli("check", f"{tmp_path / file}:Tally").out.startswith("Tally: no fault found")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cli_envs:Coins --env-arg worth=1e999", "It must be finite"),
        ("cli_envs:Coins --env-arg value=1", "are: worth"),
        ("cli_envs:Coin", "Did you mean 'Coins'"),
        ("cli_envs.py", "cli_envs.py:Class"),
        ("nowhere.py:Model", "does not exist"),
        ("nowhere:Model", "cannot be found"),
        ("../up:Model", "neither a module nor"),
        ("Nothing-v0", "Unknown environment"),
    ],
)
def test_check_refuses(cli, words, message):
    assert message in cli(f"check {words}").refusal


def test_list(cli):
    record, text = cli("list --json").record, cli("list").out
    algorithms = {algorithm["name"]: algorithm for algorithm in record["algorithms"]}
    assert list(algorithms) == list(PRESETS)
    assert algorithms["uct"]["options"]["selection"] == "ucb1"
    games = {game["name"]: game["options"] for game in record["games"]}
    assert games["connect-four"].items() >= {"rows": 6, "columns": 7}.items()
    assert "rows=6 columns=7" in text
    assert {"name": "exp", "options": {}} in record["strategies"]
    assert "mctsplan/Sailing-v0" in record["environments"]
    assert all(name in text for name in [*algorithms, *games, *record["environments"], "MuJoCo"])


def test_the_examples_that_need_no_extra_exist(cli):
    examples = [family["example"] for family in cli("list --json").record["families"] if not family["extra"]]
    assert [isinstance(make_env(example), gym.Env) for example in examples] == [True, True]
