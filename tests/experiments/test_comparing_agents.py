"""A Stable-Baselines3 model as a contender and as a guide."""

import cloudpickle
import gymnasium as gym
import pytest

import mctsplan
from mctsplan.experiments.study.policies import Policy

sb3 = pytest.importorskip("stable_baselines3")

BUDGET = mctsplan.Budget(simulations=3)


def untrained(seed):
    return sb3.PPO("MlpPolicy", "CartPole-v1", seed=seed, device="cpu", policy_kwargs={"net_arch": [8]})


def length_of(seed, chooser_for):
    env, length, done = gym.make("CartPole-v1"), 0, False
    observation, _ = env.reset(seed=seed)
    choose = chooser_for(env)
    while not done and length < 30:
        observation, _, done, *_ = env.step(choose(observation))
        length += 1
    return length


def test_a_file_and_a_model_play_as_the_model_itself_does(tmp_path):
    model = untrained(0)
    model.save(tmp_path / "ppo_CartPole-v1")
    file = str(tmp_path / "ppo_{env}.zip")
    contenders = [file, model, {"algorithm": "puct:reuse=false", "evaluator": file}]
    comparison = mctsplan.compare("CartPole-v1", contenders, budgets=BUDGET, episodes=3, max_steps=30)

    def guided(env):
        evaluator = mctsplan.from_sb3(model).evaluator
        planner = mctsplan.Planner(env, "puct:reuse=false", evaluator=evaluator, budget=BUDGET, seed=2)
        return lambda observation: planner.plan().action

    def alone(env):
        return lambda observation: model.predict(observation, deterministic=True)[0]

    lengths = [episode["length"] for episode in comparison.episodes]
    assert lengths[:6] == 2 * [length_of(seed, alone) for seed in range(3)]
    assert lengths[-1] == length_of(2, guided)
    assert list(comparison.settings["contenders"]) == ["ppo", "PPO", "puct:reuse=false + ppo"]
    assert b"DummyVecEnv" not in cloudpickle.dumps(Policy(model))
    with pytest.raises(mctsplan.ProblemError, match="PPO cannot play Acrobot-v1"):
        mctsplan.compare("Acrobot-v1", model)


@pytest.mark.parametrize("role", ["policy", "evaluator", "closure"])
def test_a_run_resumes_with_the_same_weights_only(role, tmp_path):
    def entry_of(model):
        if role == "closure":
            return {"policy": lambda observation: model.predict(observation)[0]}
        return {role: mctsplan.from_sb3(model).evaluator if role == "evaluator" else model}

    def run(entry):
        mctsplan.compare("CartPole-v1", entry, budgets=BUDGET, episodes=1, max_steps=2, output=tmp_path / "r")

    used = entry_of(untrained(0))
    run(used), run(used), run(entry_of(untrained(0)))
    with pytest.raises(mctsplan.SettingError, match=f"CartPole-v1.{next(iter(used))} is"):
        run(entry_of(untrained(1)))
