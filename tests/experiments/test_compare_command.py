"""The command, and its TOML file."""

import json
import shutil
from pathlib import Path

import pytest
from compared import outcomes, total_of_dice

import mctsplan
from mctsplan.cli import run
from mctsplan.cli.compare.flags import contenders_of
from mctsplan.experiments.study import configure

HERE = Path(__file__).parent
STUDY = """
episodes = 5
output = "results.jsonl"
envs = [{ make = "own.py:Dice", label = "a", episodes = 9 }, { make = "own.py:Dice", label = "b" }]
contenders = [{ label = "mine", policy = "{env}.py:act" }, { algorithm = "random", envs = ["b"] }]
"""


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(HERE / "compared.py", "own.py")

    def invoke(words, *more):
        with pytest.raises(SystemExit) as ending:
            run(["compare", *words.split(), *map(str, more)])
        return ending.value.code, *capsys.readouterr()

    return invoke


def test_flags_and_python_are_one_configuration(cli):
    flags = "--algorithm wide=uct:exploration=3 --algorithm flat --steps 1e2,20 --simulations 9 --episodes 2"
    code, out, _ = cli(
        f"FrozenLake-v1 --env-arg map_name=8x8 --max-steps 9 --seed 4 --output r.jsonl --json {flags}"
    )
    same = mctsplan.compare(
        {"id": "FrozenLake-v1", "args": {"map_name": "8x8"}},
        {"wide": mctsplan.uct(exploration=3), "flat": mctsplan.flat},
        budgets=[mctsplan.Budget(steps=steps, simulations=9) for steps in (20, 100)],
        episodes=2,
        seed=4,
        max_steps=9,
    )
    assert (code, json.loads(out)["settings"], len(json.loads(out)["summary"])) == (0, same.settings, 4)
    assert outcomes(mctsplan.Comparison.load("r.jsonl")) == outcomes(same)


def test_a_toml_files_paths_are_from_its_folder_and_a_changed_file_is_refused(cli, tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    shutil.move("own.py", folder)
    (folder / "study.toml").write_text(STUDY, "utf-8-sig")
    for name, action in (("a", 1), ("b", 0)):
        (folder / f"{name}.py").write_text(f"def act(observation): return {action}")
    code, out, _ = cli("study/study.toml --episodes 2 --seed 7 --json")
    rows = json.loads(out)["summary"]
    assert [(row["env"], row["contender"]) for row in rows] == [("a", "mine"), ("b", "mine"), ("b", "random")]
    assert (code, rows[0]["mean"], rows[1]["mean"]) == (0, (total_of_dice(7) + total_of_dice(8)) / 2, 0)
    (folder / "b.py").write_text("def act(observation): return True")
    code, _, err = cli("study/study.toml --episodes 2 --seed 7")
    assert (code, "study/results.jsonl" in err, "contenders.mine.b.policy" in err) == (2, True, True)


@pytest.mark.parametrize("name", ["own.py:Dice", "compared:Dice"])
def test_an_environment_is_named_and_limited_as_for_play(cli, name):
    code, out, err = cli(f"{name} --env-arg max_episode_steps=2 --policy own.py:bold --episodes 2 --json")
    assert code == 0, err
    assert [episode["length"] for episode in json.loads(out)["episodes"]] == [2, 2]


def test_a_file_is_reported_on_without_running_and_a_failure_sets_the_exit_code(cli):
    code, out, err = cli(
        "--report t.tex --baseline uct --measure discounted_return", HERE / "data" / "format1.jsonl"
    )
    assert (code, "Difference from uct" in out, "12.5" in out, "Traceback" in err) == (1, True, True, True)
    assert r"\toprule" in Path("t.tex").read_text()


def test_a_stored_study_of_format_1_keeps_its_meaning():
    settings = configure({"envs": HERE / "data" / "format1.toml"}).settings
    assert settings == {
        "envs": {
            "CartPole-v1": {"id": "CartPole-v1", "args": {}, "episodes": 5, "max_steps": 20},
            "lake": {"id": "FrozenLake-v1", "args": {"map_name": "8x8"}, "episodes": 7, "max_steps": 20},
        },
        "contenders": {
            "random": {"CartPole-v1": {"algorithm": "random"}, "lake": {"algorithm": "random"}},
            "slow": {"lake": {"algorithm": "uct", "fast_lane": False}},
        },
        "budgets": [{"steps": 100}, {"simulations": 10, "seconds": 0.5}],
        "seed": 3,
        "discount": 0.9,
    }


def test_ctrl_c_reports_and_keeps_what_has_ended(cli, monkeypatch):
    words = "own.py:Dice --policy own.py:bold --episodes 5 --output r.jsonl"
    with monkeypatch.context() as patch:
        patch.setenv("DICE_SIGNAL", "SIGINT")
        code, out, err = cli(words)
    assert (code, "3 (2 missing)" in out, "after 3 of 5 episodes" in err) == (130, True, True)
    assert cli(words)[0] == 0
    assert [one["return"] for one in mctsplan.Comparison.load("r.jsonl").episodes] == [
        *map(total_of_dice, range(5))
    ]


def test_an_evaluator_guides_the_algorithms_that_take_one():
    guided = {"algorithm": "puct:noise=0.1", "evaluator": "ppo.zip"}
    assert contenders_of(["uct", "puct:noise=0.1"], [], "ppo.zip") == [{"algorithm": "uct"}, guided]
    assert contenders_of([], ["runs/lr=1/a.zip"], "a.zip") == [
        {"policy": "runs/lr=1/a.zip"},
        {"evaluator": "a.zip"},
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("own.py:Dice --steps 1,050", "commas between them only"),
        ("own.py:Dice --policy own.py:bolt", "Did you mean 'bold'"),
        ("own.py:Dice --baseline ppo", "Choose from: random, auto"),
        ("own.py:Dice --report table.docx", ".tex"),
        ("own.py:Dice --report absent/table.md", "there is no folder"),
        ("own.py:Dice --measure discounted", "Did you mean 'discounted_return'"),
        ("own.py:Dice old.jsonl", "--output FILE"),
        ("old.jsonl", "only reported on"),
        ("typo.toml", "Did you mean 'episodes'"),
        ("later.toml", "format version 2, and this mctsplan reads up to 1"),
        ("own.py:os", "not a class or a function"),
        ("broken.toml", "line 1"),
        ("absent.toml", "cannot be read"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, words, message):
    Path("typo.toml").write_text("episode = 3")
    Path("later.toml").write_text("version = 2\nnovelty = true")
    Path("broken.toml").write_text("envs = CartPole-v1\n")
    code, out, err = cli(f"{words} --output r.jsonl")
    assert (code, out, err.count("Error: "), Path("r.jsonl").exists()) == (2, "", 1, False)
    assert message in err
