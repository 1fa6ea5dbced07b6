"""What `from_sb3` gives, against Stable-Baselines3's own forward passes."""

import pickle
import random

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

import mctsplan

sb3 = pytest.importorskip("stable_baselines3")
torch = pytest.importorskip("torch")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")

VECTOR = spaces.Box(-3, 3, (3,))
IMAGE = spaces.Box(0, 255, (36, 37, 3), np.uint8)
MIXED = spaces.Dict(place=spaces.Discrete(4), dials=spaces.MultiDiscrete([2, 3]), speed=VECTOR)
LOPSIDED = spaces.Box(np.float32([0, -5]), np.float32([1, 20]))
THREE = spaces.Discrete(3)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


class Noise(gym.Env):
    def __init__(self, observation_space=VECTOR, action_space=THREE):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(0)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 50 * self.np_random.random(), False, False, {}


def made(algorithm, observations=VECTOR, actions=THREE, env=None, policy=None, **options):
    """A model whose weights are random and large enough for its outputs to differ."""
    policy = policy or {spaces.Dict: "MultiInputPolicy"}.get(type(observations), "MlpPolicy")
    algorithm = getattr(sb3, algorithm) if isinstance(algorithm, str) else algorithm
    if algorithm.__name__ in ("DQN", "SAC", "TD3", "DDPG"):
        options["buffer_size"] = 10
    options["policy_kwargs"] = {"net_arch": [8], **options.get("policy_kwargs", {})}
    model = algorithm(policy, env or Noise(observations, actions), seed=0, gamma=0.9, device="cpu", **options)
    for weights in model.policy.parameters():
        weights.data += torch.randn_like(weights) * 0.7 / weights[0].numel() ** 0.5
    return model


def batch(space, count=5):
    batched = batch_space(space, count)
    batched.seed(1)
    return batched.sample()


def tensor(model, observations):
    return model.policy.obs_to_tensor(observations)[0]


def close(found, expected):
    np.testing.assert_allclose(found, torch.as_tensor(expected).detach(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("algorithm", "observations", "actions", "options"),
    [
        ("PPO", VECTOR, THREE, {}),
        ("A2C", spaces.Discrete(6), spaces.MultiDiscrete([2, 3, 4]), {}),
        ("PPO", MIXED, spaces.MultiBinary(3), {"policy_kwargs": {"share_features_extractor": False}}),
        ("A2C", IMAGE, THREE, {"policy": "CnnPolicy", "policy_kwargs": {"activation_fn": torch.nn.ELU}}),
    ],
)
def test_listed_priors_are_the_policys_probabilities(algorithm, observations, actions, options):
    model, seen = made(algorithm, observations, actions, **options), batch(observations)
    agent = mctsplan.from_sb3(model)
    priors, values = agent.evaluator(seen)
    sizes = getattr(actions, "nvec", [2] * 3 if actions.shape else [3])
    for code, action in enumerate(np.ndindex(*sizes)):
        repeated = torch.tensor([action] * 5, dtype=torch.float32).reshape(5, *actions.shape)
        expected, log_probability, _ = model.policy.evaluate_actions(tensor(model, seen), repeated)
        close(priors[:, code], log_probability.exp())
    close(values, expected[:, 0])
    close(agent.priors(seen)[0], priors)
    assert agent.priors(seen)[1] is None
    assert agent.evaluator.discount == agent.priors.discount == 0.9


def test_a_large_product_is_centred_on_the_likeliest_action():
    model, seen = made("PPO", actions=spaces.MultiDiscrete([7, 7, 7])), batch(VECTOR)
    (means, deviations), _ = mctsplan.from_sb3(model).evaluator(seen)
    close(means, model.predict(seen, deterministic=True)[0])
    draws = model.predict(seen.repeat(2000, axis=0))[0].reshape(5, 2000, 3)
    assert deviations == pytest.approx(np.sqrt(((draws - means[:, None]) ** 2).mean(axis=1)), abs=0.15)


CONTINUOUS = [
    ("PPO", {}),
    ("PPO", {"use_sde": True, "policy_kwargs": {"squash_output": True, "log_std_init": -2}}),
    ("SAC", {}),
    ("SAC", {"use_sde": True, "policy_kwargs": {"share_features_extractor": True}}),
    ("TD3", {}),
    ("DDPG", {}),
]


@pytest.mark.parametrize(("algorithm", "options"), CONTINUOUS)
def test_vectors_are_in_the_environments_bounds_and_valued_by_the_critics(algorithm, options):
    model, seen = made(algorithm, actions=LOPSIDED, **options), batch(VECTOR)
    agent = mctsplan.from_sb3(model)
    (means, deviations), values = agent.evaluator(seen)
    actions = model.predict(seen, deterministic=True)[0]
    close(means, actions)
    assert deviations.shape == means.shape
    if algorithm == "PPO":
        close(values, model.policy.predict_values(tensor(model, seen))[:, 0])
    else:
        critics = model.critic(tensor(model, seen), torch.tensor(model.policy.scale_action(actions)))
        close(values, torch.cat(critics, dim=1).min(dim=1).values)
    close(agent.leaf_value(seen[2]), values[2])


@pytest.mark.parametrize(
    ("algorithm", "actions", "options"),
    [
        *((algorithm, LOPSIDED, options) for algorithm, options in CONTINUOUS[:5]),
        ("PPO", THREE, {}),
        ("PPO", spaces.MultiBinary(3), {}),
        ("DQN", THREE, {}),
    ],
)
def test_rollouts_act_as_the_model_samples(algorithm, actions, options):
    model, seen, count = made(algorithm, actions=actions, **options), batch(VECTOR)[:1], 600
    if model.use_sde:
        getattr(model, "actor", model.policy).reset_noise(count)
    agent, rng = mctsplan.from_sb3(model), np.random.default_rng(0)
    ours = np.array([agent.rollout_policy(seen[0], rng) for _ in range(count)])
    theirs = model.predict(seen.repeat(count, axis=0))[0]
    assert actions.contains(ours[0])
    error = 4 * theirs.std(axis=0) * (2 / count) ** 0.5 + 1e-3
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= error).all()
    assert (abs(ours.std(axis=0) - theirs.std(axis=0)) <= 2 * error).all()


def test_rollouts_keep_to_a_mask_in_the_observation():
    space = spaces.Dict(speed=VECTOR, action_mask=spaces.MultiBinary(3))
    seen, rng = {"speed": np.zeros(3, np.float32), "action_mask": np.int8([1, 0, 1])}, mctsplan.Random(0)
    explorer = made("DQN", space)
    explorer.exploration_rate = 0.5
    for agent in map(mctsplan.from_sb3, [made("PPO", space), explorer]):
        assert {agent.rollout_policy(seen, rng) for _ in range(100)} == {0, 2}


def test_priors_from_q_values_ignore_their_scale():
    model, seen = made("DQN"), batch(VECTOR)
    evaluator = mctsplan.from_sb3(model).evaluator
    priors, values = evaluator(seen)
    q_values = model.q_net(tensor(model, seen)).detach().numpy()
    close(values, q_values.max(axis=1))
    assert (priors.argsort() == q_values.argsort()).all()
    last = model.q_net.q_net[-1]
    last.weight.data, last.bias.data = last.weight.data * 1000, last.bias.data * 1000 + 70
    close(evaluator(seen)[0], priors)
    close(evaluator(seen)[1], values * 1000 + 70)


@pytest.fixture(scope="module")
def normalised(tmp_path_factory):
    normalizer = vec_env.VecNormalize(vec_env.DummyVecEnv([Noise]), clip_obs=1.2)
    model, folder = made("A2C", env=normalizer).learn(20), tmp_path_factory.mktemp("agent")
    model.save(folder / "model")
    normalizer.save(folder / "normalizer.pkl")
    return model, normalizer, folder


def test_observations_are_normalised_and_values_are_in_the_rewards_units(normalised):
    model, normalizer, folder = normalised
    seen, before = batch(VECTOR), pickle.dumps(normalizer)
    scaled = normalizer.normalize_obs(seen)
    values = normalizer.unnormalize_reward(
        model.policy.predict_values(tensor(model, scaled)).detach().numpy()
    )
    for agent in mctsplan.from_sb3(model), mctsplan.from_sb3(folder / "model", folder / "normalizer.pkl"):
        close(cloudpickle.loads(cloudpickle.dumps(agent.evaluator))(seen)[1], values[:, 0])
        close(agent.leaf_value(seen[0]), values[0, 0])
        close(agent.predict(seen, deterministic=True)[0], model.predict(scaled, deterministic=True)[0])
    assert pickle.dumps(normalizer) == before


def test_a_forgotten_normalizer_is_refused(normalised):
    with pytest.raises(mctsplan.SettingError, match="was trained under VecNormalize"):
        mctsplan.from_sb3(normalised[2] / "model.zip")


@pytest.mark.parametrize("algorithm", ["PPO", "DQN", "SAC", "DDPG"])
def test_a_file_gives_the_same_agent_and_leaves_the_generators_alone(algorithm, tmp_path):
    model, seen = made(algorithm, actions=THREE if algorithm == "DQN" else LOPSIDED), batch(VECTOR)
    model.save(tmp_path / "model.zip")

    def generators():
        return pickle.dumps([torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()])

    random.random()
    before = generators()
    loaded = mctsplan.from_sb3(str(tmp_path / "model.zip"))
    loaded.rollout_policy(seen[0], np.random.default_rng(0))
    assert generators() == before
    np.testing.assert_equal(loaded.evaluator(seen), mctsplan.from_sb3(model).evaluator(seen))


def test_a_model_in_training_is_evaluated_and_left_in_training():
    class Regularised(sb3.common.torch_layers.BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, 3)
            self.layers = torch.nn.Sequential(torch.nn.BatchNorm1d(3), torch.nn.Dropout())

        def forward(self, observations):
            return self.layers(observations)

    model, seen = made("PPO", policy_kwargs={"features_extractor_class": Regularised}), batch(VECTOR)
    model.policy.set_training_mode(False)
    expected = model.policy.predict_values(tensor(model, seen))[:, 0]
    model.policy.set_training_mode(True)
    close(mctsplan.from_sb3(model).evaluator(seen)[1], expected)
    assert all(module.training for module in model.policy.modules())


def test_maskable_ppo_serves_and_a_recurrent_policy_is_refused(tmp_path):
    contrib = pytest.importorskip("sb3_contrib")
    model, seen = made(contrib.MaskablePPO, actions=spaces.MultiBinary(2)), batch(VECTOR)
    model.save(tmp_path / "masked")
    priors, _ = mctsplan.from_sb3(tmp_path / "masked").evaluator(seen)
    on_off = torch.tensor([[1, 0]] * 5)
    close(priors[:, 2], model.policy.evaluate_actions(tensor(model, seen), on_off)[1].exp())
    recurrent = made(contrib.RecurrentPPO, policy="MlpLstmPolicy", policy_kwargs={"lstm_hidden_size": 4})
    with pytest.raises(mctsplan.SettingError, match="is recurrent"):
        mctsplan.from_sb3(recurrent)


@pytest.mark.parametrize(
    ("own", "other"),
    [
        (VECTOR, spaces.Box(0, 1, (4,))),
        (VECTOR, spaces.Box(0, 1, ())),
        (VECTOR, MIXED),
        (MIXED, VECTOR),
        (spaces.Discrete(2), spaces.Discrete(50)),
    ],
)
def test_other_observations_are_refused(own, other):
    with pytest.raises(mctsplan.ProblemError, match="was made for observations of"):
        mctsplan.from_sb3(made("A2C", own)).evaluator(batch(other, 3))


def test_what_is_no_model_or_not_its_normalizer_is_refused(normalised, tmp_path):
    class Clamped(sb3.common.policies.ActorCriticPolicy):
        def predict_values(self, observations):
            return super().predict_values(observations).clamp(0, 1)

    model, normalizer, folder = normalised
    for arguments, message in [
        ([tmp_path / "absent.zip"], "There is no file"),
        ([folder / "normalizer.pkl"], "not a Stable-Baselines3 model"),
        ([model.policy], "not a Stable-Baselines3 model"),
        ([model, folder / "model.zip"], "not a VecNormalize"),
        ([made("A2C", MIXED), normalizer], "The normalizer is for"),
        ([made("A2C", policy=Clamped)], "has its own predict_values"),
    ]:
        with pytest.raises(mctsplan.SettingError, match=message):
            mctsplan.from_sb3(*arguments)


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [
        (VECTOR, spaces.Box(-1, 1, (2,)), "made for the actions"),
        (VECTOR, THREE, "made for the actions"),
        (spaces.Discrete(3), LOPSIDED, "made for the observations"),
    ],
)
def test_a_planner_refuses_a_model_for_other_spaces(observations, actions, message):
    env, agent = Noise(observations, actions), mctsplan.from_sb3(made("A2C", actions=LOPSIDED))
    env.reset(seed=0)
    with pytest.raises(mctsplan.ProblemError, match=message):
        mctsplan.Planner(env, evaluator=agent.evaluator).plan()


def test_the_hooks_value_a_leaf_as_the_critic_does():
    env, model = (
        gym.make("FrozenLake-v1", is_slippery=False),
        made("DQN", spaces.Discrete(16), spaces.Discrete(4)),
    )
    env.reset(seed=0)
    agent = mctsplan.from_sb3(model)
    hooks = {"leaf_value": agent.leaf_value, "rollout_policy": agent.rollout_policy, "discount": 0.9}
    result = mctsplan.Planner(env, "flat:depth=1", seed=0, **hooks).plan(mctsplan.Budget(simulations=8))
    reached = np.array([0, 4, 1, 0])[list(result.actions)]
    close(result.q_values, 0.9 * model.q_net(torch.tensor(reached)).max(dim=1).values)
    assert env.step(agent.predict(0, deterministic=True)[0])[0] in reached
