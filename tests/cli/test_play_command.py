import sys

import gymnasium as gym
import numpy as np
import pytest

import mctsplan
from mctsplan.cli.common.intervals import margin_of_error
from mctsplan.cli.common.options import keywords_of
from mctsplan.cli.common.output import as_json
from mctsplan.cli.play import _interruption, video
from mctsplan.workers import blocks_of

COUNTER = "play cli_envs:CliCounter-v0 --simulations 30"
PICTURED = "play cli_envs:CliPictured-v0 --simulations 30"


def test_the_record(cli):
    record = cli(
        f"{COUNTER} --episodes 2 --env-arg pay=2 --discount 0.5 --seed 4 --algorithm uct --json"
    ).record
    assert record.pop("search_seconds") > 0
    assert record.pop("steps") >= 180
    assert record.pop("simulator")
    assert record == {
        "returns": [6, 6],
        "discounted_returns": [3.5, 3.5],
        "lengths": [3, 3],
        "simulations": 180,
        "recoveries": 0,
        "algorithm": "uct",
        "foresight": False,
        "saw_hidden_state": False,
        "seed": 4,
    }


def test_an_episode_is_the_documented_loop_with_its_own_seed(cli):
    env = gym.make("Pendulum-v1", max_episode_steps=10)
    observation, _ = env.reset(seed=6)
    planner, total = mctsplan.Planner(env, budget=mctsplan.Budget(steps=100), seed=6), 0.0
    planner.reset()
    for _ in range(10):
        action = planner.plan().action
        observation, reward, *_ = env.step(action)
        planner.advance(action, observation)
        total += reward
    outcome = cli("play Pendulum-v1 --steps 1e2 --episodes 2 --seed 5 --env-arg max_episode_steps=10 --json")
    assert outcome.record["returns"][1] == total


def test_results_do_not_depend_on_the_workers(cli):
    command = "play cli_envs:CliLottery-v0 --episodes 70 --algorithm random --json --workers"
    alone, shared = cli(command, 1).record, cli(command, 2).record
    assert len(set(alone["returns"])) > 50
    assert alone | {"search_seconds": 0} == shared | {"search_seconds": 0}


@pytest.mark.parametrize("count", [1, 64, 65, 1_000])
def test_blocks_cover_the_jobs_in_order(count):
    blocks = blocks_of(count)
    assert [job for block in blocks for job in block] == list(range(count))
    assert len(blocks) == min(count, 64)
    assert all(blocks)


def test_a_models_own_discount(cli):
    assert cli("play cli_envs:CliCoins-v0 --simulations 50 --json").record["discounted_returns"] == [1.75]


def test_recoveries_are_summed_over_the_episodes(cli):
    command = "play cli_envs:CliRareSafe-v0 --simulations 10"
    assert cli(f"{command} --episodes 2 --json").record["recoveries"] == 2
    assert "recoveries" in cli(command).out
    assert "recoveries" not in cli(COUNTER).out


def test_a_mask_that_only_the_info_gives(cli):
    assert cli("play cli_envs:CliMaskedInInfo-v0 --simulations 50 --json").record["returns"] == [2]


def test_max_steps_ends_an_endless_episode(cli):
    outcome = cli(f"{COUNTER} --algorithm uct:depth=5 --env-arg length=none --max-steps 7 --json")
    assert outcome.record["lengths"] == [7]


def test_fast_lane_and_foresight(cli):
    command = "play FrozenLake-v1 --steps 50 --max-steps 2 --json"
    assert "compiled" in cli(command).record["simulator"]
    assert "compiled" not in cli(command, "--no-fast-lane").record["simulator"]
    assert cli(command, "--foresight").record["foresight"] is True


def test_the_summary(cli):
    out = cli(f"{COUNTER} --episodes 2").out
    assert "2 episodes" in out
    assert "3 ± 0 (mean and 95% interval)" in out


@pytest.mark.parametrize(("count", "quantile"), [(2, 12.706), (7, 2.447), (12, 2.201), (121, 1.980)])
def test_the_interval_follows_students_table(count, quantile):
    values = np.arange(count)
    assert margin_of_error(values[:, None]) == pytest.approx(
        quantile * values.std(ddof=1) / count**0.5, rel=3e-3
    )


def test_json_is_strict():
    assert as_json({"a": [np.nan, 1.5], "b": -np.inf}) == '{"a": [null, 1.5], "b": null}'


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("8", 8),
        ("1e-2", 0.01),
        ("false", False),
        ("TRUE", True),
        ("null", None),
        ("8x8", "8x8"),
        ("a=b", "a=b"),
        ("'8'", "8"),
        ("", ""),
        ("(1, 2)", (1, 2)),
        ('{"a": [true]}', {"a": [True]}),
    ],
)
def test_env_arg_values(text, value):
    assert repr(keywords_of([f"name={text}"])) == repr({"name": value})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Missing argument"),
        ("CartPol-v1", "Did you mean 'CartPole-v1'"),
        ("Pendulum-v0", "Pendulum-v1"),
        ("nowhere:Env-v0", "cannot be found"),
        ("CartPole-v1 --episode 3", "No such option"),
        ("CartPole-v1 --episodes many", "Invalid value for '--episodes'"),
        ("CartPole-v1 --episodes 0", "--episodes=0"),
        ("CartPole-v1 --workers 0", "--workers=0"),
        ("CartPole-v1 --seed -1", "--seed=-1"),
        ("CartPole-v1 --max-steps 0", "--max-steps=0"),
        ("CartPole-v1 --steps 0", "steps=0"),
        ("CartPole-v1 --simulations 1.5", "simulations=1.5"),
        ("CartPole-v1 --seconds nan", "seconds=nan"),
        ("CartPole-v1 --discount 2", "discount=2"),
        ("CartPole-v1 --algorithm utc", "Choose from: auto"),
        ("CartPole-v1 --algorithm uct:c=1", "exploration"),
        ("CartPole-v1 --env-arg size", "name=value"),
        ("CartPole-v1 --env-arg a=1 --env-arg a=2", "twice"),
        ("CartPole-v1 --env-arg size=3", "sutton_barto_reward"),
        ("FrozenLake-v1 --env-arg desc=[SF,FG]", "quote it whole"),
        ("Pendulum-v1 --algorithm uct --episodes 2 --workers 2", "needs discrete actions"),
        ("cli_envs:CliBlind-v0 --render", "cannot be shown"),
        ("CartPole-v1 --render --video a.mp4", "cannot be combined"),
        ("CartPole-v1 --video a.avi", ".mp4 or .gif"),
        ("CartPole-v1 --video nowhere/a.mp4", "there is no folder"),
    ],
)
def test_bad_input(cli, words, message):
    assert message in cli(f"play --json {words}").refusal


def test_an_exception_of_the_users_passes_through(cli):
    with pytest.raises(ZeroDivisionError):
        cli(f"{COUNTER} --seed 2 --env-arg mishap=bug")


@pytest.mark.parametrize(
    ("mishap", "message"), [("bug", "ZeroDivisionError"), ("crash", "exit code 7"), ("refuse", "Refused.")]
)
def test_a_failure_in_a_worker_is_reported(cli, mishap, message):
    outcome = cli(f"{COUNTER} --episodes 3 --workers 2 --json --env-arg mishap={mishap}")
    assert outcome.out == ""
    assert message in (outcome.refusal if mishap == "refuse" else outcome.code)


def test_ctrl_c_reports_the_finished_episodes(cli):
    outcome = cli(f"{COUNTER} --episodes 5 --env-arg mishap=interrupt --json")
    assert outcome.code == 130
    assert outcome._replace(code=0).record["returns"] == [3, 3]
    assert "Interrupted after 2 of 5" in outcome.err


def test_gaps_among_the_finished_episodes_are_named():
    assert _interruption([3, 4, 5, 8], 3, 10).endswith("Their seeds are 3-5, 8.")


def test_text_is_rendered_once_a_step_and_never_into_json(cli):
    frames = "".join(f"time {time}\n\n" for time in range(4))
    assert cli(f"{COUNTER} --render").out.startswith(frames)
    outcome = cli(f"{COUNTER} --render --json")
    assert (outcome.record["lengths"], frames in outcome.err) == ([3], True)


def test_pictures_are_shown_in_a_window(cli, monkeypatch):
    pygame = pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    shown = []
    monkeypatch.setattr(
        pygame.display, "flip", lambda: shown.append(pygame.display.get_surface().get_at((0, 0)))
    )
    assert cli(f"{PICTURED} --render").code == 0
    assert [colour.r for colour in shown] == [0, 60, 120, 180]


@pytest.mark.parametrize("name", ["film.mp4", "film.GIF"])
def test_a_video_holds_every_frame(cli, tmp_path, name):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    assert cli(f"{PICTURED} --episodes 2 --workers 2 --video", tmp_path / name).code == 0
    _, *frames = ffmpeg.read_frames(tmp_path / name)
    assert [frame[0] for frame in frames] == pytest.approx([0, 60, 120, 180] * 2, abs=6)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.skipif(sys.platform == "win32", reason="makes a link")
def test_a_video_is_written_through_a_link(cli, tmp_path):
    pytest.importorskip("imageio_ffmpeg")
    (tmp_path / "link.gif").symlink_to("film.gif")
    assert cli(f"{PICTURED} --video", tmp_path / "link.gif").code == 0
    assert (tmp_path / "film.gif").read_bytes().startswith(b"GIF")


def test_a_failed_video_leaves_the_old_file(cli, tmp_path):
    pytest.importorskip("imageio_ffmpeg")
    film = tmp_path / "film.mp4"
    film.write_text("old")
    assert cli(f"{PICTURED} --episodes 3 --env-arg mishap=interrupt --video", film).code == 130
    assert "cannot be filmed" in cli(f"{COUNTER} --video", film).refusal
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_video_needs_its_extra(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(video, "find_spec", lambda name: None)
    assert "mctsplan[video]" in cli(f"{PICTURED} --video", tmp_path / "film.mp4").refusal


@pytest.mark.parametrize(
    ("words", "total"),
    [
        ("cli_envs:Counter --env-arg pay=2", 6),
        ("cli_envs:Counter --env-arg length=9 --env-arg max_episode_steps=4", 4),
        ("cli_envs:Coins --env-arg worth=5", 15),
    ],
)
def test_a_class_needs_no_registration(cli, words, total):
    assert cli(f"play {words} --simulations 30 --json").record["returns"] == [total]


def test_a_file_is_run_once_and_its_function_may_wrap(cli, tmp_path):
    (tmp_path / "paid.py").write_text(
        "import cli_envs, gymnasium\n"
        "print('loaded')\n"
        "def make(**args):\n"
        "    return gymnasium.wrappers.TransformReward(cli_envs.Counter(**args), lambda pay: 7 * pay)\n"
    )
    outcome = cli("play --simulations 30 --render --json", f"{tmp_path / 'paid.py'}:make")
    assert outcome.record["returns"] == [21]
    assert "time 3" in outcome.err
    assert outcome.err.count("loaded") == 1


def test_a_board_game_by_hand_is_sent_to_match(cli):
    assert "mctsplan match" in cli("play cli_games:Heap --algorithm human").refusal
