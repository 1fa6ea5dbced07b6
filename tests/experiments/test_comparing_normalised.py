"""Every model of Stable-Baselines3 and sb3-contrib plays under its VecNormalize, or is refused."""

import gymnasium as gym
import numpy as np
import pytest

import mctsplan
from mctsplan import SettingError
from mctsplan.cli.compare.flags import contenders_of

sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")
torch = pytest.importorskip("torch")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")

ENV, STEPS = "Pendulum-v1", 15
ON_POLICY = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
OFF_POLICY = {"buffer_size": 50, "learning_starts": 99}
OPTIONS = {
    "PPO": ON_POLICY,
    "TRPO": {"n_steps": 8, "batch_size": 8},
    "RecurrentPPO": ON_POLICY,
    "MaskablePPO": ON_POLICY,
    "ARS": {"n_delta": 1, "zero_policy": False},
    **dict.fromkeys(["SAC", "TD3", "TQC", "CrossQ", "DQN", "QRDQN"], OFF_POLICY),
}
DISCRETE = ("MaskablePPO", "DQN", "QRDQN")


class Listed(gym.ActionWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = gym.spaces.Discrete(9)

    def action(self, action):
        return np.float32([action / 2 - 2])

    def action_masks(self):
        return np.arange(9) != 4


def maker(name):
    return lambda: (Listed if name in DISCRETE else gym.Wrapper)(gym.make(ENV, max_episode_steps=STEPS))


def trained(name, wrap=vec_env.VecNormalize):
    algorithm = getattr(sb3, name, None) or getattr(contrib, name)
    policy = "MlpLstmPolicy" if name == "RecurrentPPO" else "MlpPolicy"
    sizes = {"net_arch": [8]} | ({"lstm_hidden_size": 4} if name == "RecurrentPPO" else {})
    env = wrap(vec_env.DummyVecEnv([maker(name)]))
    model = algorithm(policy, env, seed=0, device="cpu", policy_kwargs=sizes, **OPTIONS[name]).learn(20)
    for weights in model.policy.parameters():  # so that the actions depend on what it sees
        weights.data += torch.randn_like(weights) / 2
    return model


def by_hand(name, model, normalise):
    env, state, total = maker(name)(), None, 0.0
    observation, _ = env.reset(seed=0)
    masks = {"action_masks": env.action_masks()} if name == "MaskablePPO" else {}
    for step in range(STEPS):
        action, state = model.predict(normalise(observation), state, np.array([step == 0]), True, **masks)
        observation, reward, *_ = env.step(action)
        total += reward
    return pytest.approx(total)


def returns(name, contenders, **more):
    comparison = mctsplan.compare({"env": maker(name)}, contenders, episodes=1, **more)
    return [episode["return"] for episode in comparison.episodes]


@pytest.mark.parametrize("name", OPTIONS)
def test_a_model_keeps_its_normalizer_or_is_refused(name, tmp_path):
    model, file, statistics = trained(name), tmp_path / "model.zip", tmp_path / "statistics.pkl"
    model.save(file), model.env.save(statistics)
    truth, raw = by_hand(name, model, model.env.normalize_obs), by_hand(name, model, np.asarray)
    assert truth != raw.expected
    loaded = type(model).load(file)
    contenders = {
        "live": model,
        "method": model.predict,
        "files": {"policy": file, "normalizer": statistics},
        "loaded": {"policy": loaded, "normalizer": model.env},
        "declared": {"policy": file, "normalizer": False},
    }
    assert returns(name, contenders) == [truth] * 4 + [raw]
    for bare in (file, loaded, type(model).load(file, maker(name)()), {"evaluator": file}):
        with pytest.raises(SettingError, match="trained under VecNormalize"):
            returns(name, bare)


@pytest.mark.parametrize("name", ["PPO", "ARS", "SAC", "QRDQN"])
def test_a_model_that_had_none_needs_none(name, tmp_path):
    model = trained(name, lambda env: vec_env.VecCheckNan(vec_env.VecMonitor(env)))
    model.save(tmp_path / "model.zip")
    assert returns(name, [model, tmp_path / "model.zip"]) == [by_hand(name, model, np.asarray)] * 2


def test_workers_keep_the_normalizer():
    model = trained("RecurrentPPO")
    truth = by_hand("RecurrentPPO", model, model.env.normalize_obs)
    env = {"id": ENV, "args": {"max_episode_steps": STEPS}}
    assert mctsplan.compare(env, model, episodes=2, workers=2).episodes[0]["return"] == truth


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", "MountainCar-v0"])
def test_raw_observations_are_told_from_standard_scores(env_id):
    from mctsplan.adapters.sb3.raw_observations import is_raw

    env = vec_env.VecNormalize(vec_env.DummyVecEnv([lambda: gym.make(env_id)]))
    env.seed(0), env.action_space.seed(0), env.reset()
    verdicts = []
    for _ in range(400):
        before, scores = env.get_original_obs(), env.step(np.array([env.action_space.sample()]))[0]
        raw = env.get_original_obs()
        verdicts.append(
            [is_raw(raw, before, env.observation_space), is_raw(scores, raw, env.observation_space)]
        )
    assert np.mean(verdicts, axis=0) == pytest.approx([1, 0], abs=0.01)


def test_other_changes_to_observations_are_refused():
    class Doubled(vec_env.VecEnvWrapper):
        def reset(self):
            return 2 * self.venv.reset()

        def step_wait(self):
            observations, *rest = self.venv.step_wait()
            return 2 * observations, *rest

    for wrap, message in [
        (Doubled, "under Doubled"),
        (lambda env: vec_env.VecNormalize(vec_env.VecNormalize(env)), "has 2 of VecNormalize"),
        (lambda env: vec_env.VecFrameStack(env, 2), "made for the observations"),
    ]:
        with pytest.raises(mctsplan.MctsplanError, match=message):
            returns("RecurrentPPO", trained("RecurrentPPO", wrap))


def test_a_fresh_normalizer_and_unknown_reward_units_are_refused():
    model = trained("PPO")
    with pytest.raises(SettingError, match="has seen no observations"):
        mctsplan.from_sb3(model, vec_env.VecNormalize(vec_env.DummyVecEnv([maker("PPO")])))
    model.env.training = model.env.norm_reward = False
    assert returns("PPO", mctsplan.from_sb3(model)) == [by_hand("PPO", model, model.env.normalize_obs)]
    with pytest.raises(SettingError, match="whether the critic learned scaled rewards"):
        returns("PPO", {"evaluator": model})


def test_the_flag_goes_to_the_models_alone():
    entries = contenders_of(["uct", "puct"], ["a.zip", "own.py:act"], "b.zip", "n.pkl")
    assert [entry.get("normalizer") for entry in entries] == ["n.pkl", None, None, "n.pkl"]
    assert contenders_of([], ["a.zip"], None, "false")[0]["normalizer"] is False
