"""Recorded datasets, against a replay of their actions and against searches made by hand."""

import shutil
import signal
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import mctsplan
from mctsplan import Budget, ProblemError, SettingError

minari = pytest.importorskip("minari")
pytest.importorskip("h5py")

BUDGET = Budget(simulations=60)


@pytest.fixture(autouse=True)
def _datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


class Painter(gym.Env):
    """Writes into the one image that it shows. An even action is masked after an even one."""

    observation_space = spaces.Dict(
        image=spaces.Box(0, 255, (32, 32, 3), np.uint8), last=spaces.Tuple([spaces.Discrete(5)])
    )
    action_space = spaces.Discrete(4, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.image, self.last = self.np_random.integers(0, 255, (32, 32, 3), np.uint8), 1
        return {"image": self.image, "last": (self.last,)}, {}

    def action_masks(self):
        return np.array([True, self.last % 2, True, self.last % 2], bool)

    def step(self, action):
        self.image[action] += 1
        self.last = int(action)
        return {"image": self.image, "last": (self.last,)}, float(action == 4), False, False, {}


class Dial(gym.Env):
    observation_space, action_space = spaces.Discrete(1), spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, -float(abs(action).sum()), True, False, {}


def searches(env, algorithm, episode, budget=BUDGET):
    """Those that a planner makes along the first episode."""
    env.reset(seed=0)
    planner = mctsplan.Planner(env, algorithm, budget=budget, seed=0)
    for action in episode.actions:
        yield planner.plan()
        planner.advance(action, env.step(action)[0])


def test_replaying_the_actions_gives_the_stored_episodes():
    mctsplan.record(
        "FrozenLake-v1", "lake/planned-v0", "uct", episodes=4, seed=7, budget=BUDGET, discount=0.9
    )
    dataset = minari.load_dataset("lake/planned-v0")
    env, seeds = dataset.recover_environment(), dataset.storage.get_episode_metadata(range(4))
    assert [entry["seed"] for entry in seeds] == [7, 8, 9, 10]
    for seed, episode in enumerate(dataset, 7):
        assert env.reset(seed=seed)[0] == episode.observations[0]
        stored = zip(
            episode.observations[1:], episode.rewards, episode.terminations, episode.truncations, strict=True
        )
        assert [env.step(action)[:4] for action in episode.actions] == list(stored)
        assert episode.terminations[-1] or episode.truncations[-1]
    about = dataset.storage.metadata["mctsplan"]
    assert about.pop("libraries").items() >= {("mctsplan", mctsplan.__version__), ("numpy", np.__version__)}
    assert about == {
        "format": "mctsplan record",
        "version": 1,
        "algorithm": "uct",
        "budget": {"simulations": 60},
        "seed": 7,
        "settings": {"discount": 0.9},
    }


def test_listed_policies_and_images_are_stored_exactly():
    (episode,) = mctsplan.record(
        Painter(), "painter-v0", "uct:depth=3", episodes=1, max_steps=3, budget=BUDGET
    )
    assert episode.actions.tolist()[0] == 4
    assert episode.truncations.tolist() == [False, False, True]
    assert (episode.observations["image"][0] == Painter().reset(seed=0)[0]["image"]).all()
    assert episode.observations["last"][0].tolist() == [1, *episode.actions]
    assert episode.infos["action_mask"][1].tolist() == [1, 0, 1, 0]
    for step, result in enumerate(searches(Painter(), "uct:depth=3", episode)):
        assert episode.infos["policy"][step, np.subtract(result.actions, 1)] == pytest.approx(result.policy)
        assert episode.infos["value"][step] == result.value
    assert episode.infos["policy"].sum(axis=1) == pytest.approx([1, 1, 1, 0])
    assert np.isnan(episode.infos["value"][3])


@pytest.mark.parametrize("samples", [5, 50])
def test_vectors_are_stored_in_a_fixed_size_with_the_played_one_first(samples):
    algorithm, budget = f"puct:samples={samples}", Budget(simulations=300)
    (episode,) = mctsplan.record(Dial(), "dial-v0", algorithm, episodes=1, budget=budget)
    (result,) = searches(Dial(), algorithm, episode, budget)
    vectors, weights = episode.infos["sampled_actions"], episode.infos["policy"]
    assert (vectors.shape, weights.shape) == ((2, 32, 2), (2, 32))
    assert (vectors[0, 0] == episode.actions[0]).all()
    own = {action.tobytes(): weight for action, weight in zip(result.actions, result.policy, strict=True)}
    kept = np.array([own[vector.tobytes()] for vector in vectors[0, : len(own)]])
    assert sorted(kept) == sorted(own.values())[-32:]
    assert weights[0, : len(own)] == pytest.approx(kept / kept.sum())
    assert not weights[0, len(own) :].any()


@pytest.mark.parametrize(("name", "env"), [("listed", Painter), ("vectors", Dial)])
def test_a_stored_dataset_of_format_1_opens_and_a_new_one_has_all_that_it_has(tmp_path, name, env):
    shutil.copytree(Path(__file__).parent / "data" / "format1", tmp_path, dirs_exist_ok=True)
    old = minari.load_dataset(f"{name}-v0")
    new = mctsplan.record(
        env(), "new-v0", "puct:depth=2", episodes=1, max_steps=1, budget=BUDGET, discount=0.9
    )
    then, now = (dataset.storage.metadata["mctsplan"] | {"libraries": None} for dataset in (old, new))
    assert now.items() >= then.items()
    for key, stored in old[0].infos.items():
        assert (new[0].infos[key].shape, new[0].infos[key].dtype) == (stored.shape, stored.dtype)
    assert old[0].infos["policy"].sum(axis=1) == pytest.approx([1, 0])


def test_ctrl_c_in_the_middle_of_a_write_keeps_whole_episodes(monkeypatch):
    from minari.dataset._storages import hdf5_storage

    write = hdf5_storage._add_episode_to_group

    def interrupted(parts, group, *arguments, **keywords):
        if group.name == "/episode_1":
            signal.raise_signal(signal.SIGINT)
        write(parts, group, *arguments, **keywords)

    monkeypatch.setattr(hdf5_storage, "_add_episode_to_group", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mctsplan.record(Dial(), "dial-v0", "random", episodes=5)
    assert [len(episode) for episode in minari.load_dataset("dial-v0")] == [1, 1]


def test_bad_input_is_refused_before_any_work_and_takes_no_id():
    class Untouchable(Dial):
        def reset(self, **_):
            pytest.fail("An episode was begun.")

    shapeless = Untouchable()
    shapeless.observation_space = spaces.Sequence(spaces.Discrete(2))
    mctsplan.record(Dial(), "taken-v0", "random", episodes=1)
    for env, dataset_id, error, message in [
        (Untouchable(), "taken-v0", SettingError, "exists already"),
        (Untouchable(), "unversioned", SettingError, "a name and a version"),
        (shapeless, "new-v0", ProblemError, "cannot store the space"),
        (object(), "new-v0", ProblemError, "cannot be recorded"),
    ]:
        with pytest.raises(error, match=message):
            mctsplan.record(env, dataset_id, episodes=1)
    with pytest.raises(SettingError, match="not a Budget"):
        mctsplan.record(Dial(), "new-v0", episodes=1, budget=5)
    assert list(minari.list_local_datasets()) == ["taken-v0"]


def cartpole(**settings):
    return gym.make("CartPole-v1", **settings)


def changed(env, name, value):
    env.set_wrapper_attr(name, value)
    return env


def used(env):
    env.reset(seed=5)
    env.step(env.action_space.sample())
    return env


class Same(gym.Wrapper):
    pass


@pytest.mark.parametrize(
    ("make", "is_kept"),
    [
        (lambda: used(cartpole(max_episode_steps=7, sutton_barto_reward=True)), True),
        (lambda: gym.make("FrozenLake-v1", desc=["SF", "FG"], render_mode="ansi"), True),
        (lambda: gym.wrappers.RecordEpisodeStatistics(gym.wrappers.ClipReward(cartpole(), 0.0, 0.5)), True),
        (lambda: gym.wrappers.TimeLimit(cartpole(), 50), True),
        (lambda: changed(cartpole(), "gravity", 20.0), False),
        (lambda: changed(cartpole(), "x_threshold", 1.0), False),
        (lambda: changed(cartpole(), "_max_episode_steps", 50), True),
        (lambda: gym.wrappers.TimeLimit(cartpole(max_episode_steps=20), 50), False),
        (lambda: used(gym.wrappers.NormalizeObservation(cartpole())), False),
        (lambda: gym.wrappers.TransformReward(cartpole(), lambda reward: -reward), False),
        (lambda: Same(cartpole()), False),
    ],
)
def test_a_stored_spec_rebuilds_the_environment_that_was_played(make, is_kept):
    def balanced(env):
        (seen, _), steps = env.reset(seed=1), []
        while not (steps and any(steps[-1][2:])):
            seen, *rest, _ = env.step(int(seen[2] + seen[3] > 0) if np.ndim(seen) else 1)
            steps.append((np.asarray(seen).tolist(), *rest))
        return steps

    mctsplan.record(make(), "spec-v0", "random", episodes=1, max_steps=2)
    dataset = minari.load_dataset("spec-v0")
    if is_kept:
        assert balanced(dataset.recover_environment()) == balanced(make())
    else:
        assert dataset.env_spec is None


def test_a_dataset_marks_searches_that_saw_hidden_state(monkeypatch):
    plain = mctsplan.record(Dial(), "plain-v0", "puct", episodes=1, budget=BUDGET)
    plan = mctsplan.Planner.plan
    monkeypatch.setattr(
        mctsplan.Planner, "plan", lambda *own, **seen: replace(plan(*own, **seen), saw_hidden_state=True)
    )
    mctsplan.record(Dial(), "seen-v0", "puct", episodes=1, budget=BUDGET)
    seen = minari.load_dataset("seen-v0")
    assert [one[0].infos["saw_hidden_state"].tolist() for one in (plain, seen)] == [[0, 0], [1, 0]]
    assert seen.storage.metadata["mctsplan"]["saw_hidden_state"] is True
    assert [one.storage.metadata["algorithm_name"] for one in (plain, seen)] == [
        "mctsplan puct",
        "mctsplan puct (saw hidden state)",
    ]
