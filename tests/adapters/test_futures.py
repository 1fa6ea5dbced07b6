"""What an environment has drawn ahead of its time is drawn anew for simulations, or refused."""

import array
import datetime
import functools
import heapq
import io
import random
import threading
from collections import deque, namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import key_after, rewards_of, simulator_of, started
from future_envs import LENGTH, Timed, holding
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan

Day = namedtuple("Day", "weather demand")
SHARED = []


@dataclass(frozen=True)
class Order:
    name: str
    size: float


def noise(rng, size=LENGTH):
    return rng.normal(size=size)


def frame(rng):
    pandas = pytest.importorskip("pandas")
    return pandas.DataFrame({"day": [f"d{day}" for day in range(LENGTH)], "demand": noise(rng)})


def enclosed(rng):
    values = noise(rng)
    return lambda t: values[t]


def in_a_global(rng):
    SHARED[:] = noise(rng)


def refill(held, t):
    if held.at == len(held.block):
        held.block, held.at = noise(held.rng, len(held.block) or 50), 0
    held.at += 1
    return held.block[held.at - 1]


def refill_by_time(held, t):
    if t % 10 == 0:
        held.block = noise(held.rng, 10)
    return held.block[t % 10]


def roll(held, t):
    held.queue.append(held.rng.normal())
    return held.queue.popleft()


def one_ahead(held, t):
    value, held.next = held.next, held.rng.normal()
    return value


def congruential(held, t):
    held.state = (held.state * 48_271) % (2**31 - 1)
    return (held.state / 2**31 - 0.5) * 12**0.5


class ByDate(Timed):
    def prepare(self, rng):
        self.today = datetime.date(2030, 1, 1)
        self.demand = {self.today + datetime.timedelta(day): rng.normal() for day in range(LENGTH)}

    def use(self):
        self.today += datetime.timedelta(1)
        return self.demand[self.today - datetime.timedelta(1)]


class InAWrapper(gym.Wrapper):
    def __init__(self):
        super().__init__(holding(lambda rng: None, lambda held, t: 0)())

    def reset(self, **options):
        result = self.env.reset(**options)
        self.shocks = list(noise(self.np_random))
        return result

    def step(self, action):
        observation, _, *rest = self.env.step(action)
        return observation, self.shocks.pop(), *rest


class Cloned(holding(noise, lambda held, t: held[t])):
    def get_state(self):
        return self.t

    def set_state(self, t):
        self.t = t


class Locked(Cloned):
    def prepare(self, rng):
        self.held = SimpleNamespace(lock=threading.Lock(), values=noise(rng))

    def use(self):
        return self.held.values[self.t]


class ByEpisode(holding(noise, lambda held, t: held[t])):
    episodes = 0

    def prepare(self, rng):
        self.episodes += 1
        self.held = noise(np.random.default_rng(self.episodes))


class Lasting(Timed):
    """Its block outlives each reset."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.block, self.at = noise(self.rng, 500), 0

    def prepare(self, rng):
        pass

    def use(self):
        return refill(self, self.t)


class DayAndHour(Timed):
    def prepare(self, rng):
        self.demand, self.day, self.hour = noise(rng, (6, 4)), 0, 0

    def step(self, action):
        reward = self.demand[self.day, self.hour]
        self.day, self.hour = self.day + (self.hour == 3), (self.hour + 1) % 4
        return np.zeros(1), reward, self.day == 6, False, {}


def seed(rng):
    return int(rng.integers(10**6))


NOISES = {
    "array": holding(noise, lambda held, t: held[t]),
    "long array": holding(lambda rng: noise(rng, 20_000), lambda held, t: held[t]),
    "list": holding(lambda rng: noise(rng).tolist(), lambda held, t: held[t]),
    "packed": holding(lambda rng: array.array("d", noise(rng)), lambda held, t: held[t]),
    "tuple": holding(lambda rng: tuple(noise(rng)), lambda held, t: held[-1 - t]),
    "popped": holding(lambda rng: noise(rng).tolist(), lambda held, t: held.pop()),
    "deque": holding(lambda rng: deque(noise(rng)), lambda held, t: held.popleft()),
    "iterator": holding(lambda rng: iter(noise(rng)), lambda held, t: next(held)),
    "rows": holding(lambda rng: noise(rng, (LENGTH, 3)), lambda held, t: held[t].sum() / 3**0.5),
    "columns": holding(lambda rng: noise(rng, (2, LENGTH)), lambda held, t: held[:, t].sum() / 2**0.5),
    "nested": holding(
        lambda rng: {"shop": [SimpleNamespace(d=noise(rng))]}, lambda held, t: held["shop"][0].d[t]
    ),
    "tuples": holding(lambda rng: [Day("dry", x) for x in noise(rng)], lambda held, t: held[t].demand),
    "objects": holding(lambda rng: [Order("a", x) for x in noise(rng)], lambda held, t: held.pop(0).size),
    "dicts": holding(lambda rng: [{"d": x} for x in noise(rng)], lambda held, t: held[t]["d"]),
    "frame": holding(frame, lambda held, t: held["demand"].iat[t]),
    "closure": holding(enclosed, lambda held, t: held(t)),
    "global": holding(in_a_global, lambda held, t: SHARED[t]),
    "global generator": holding(lambda rng: [random.gauss() for _ in range(LENGTH)], lambda held, t: held[t]),
    "by name": holding(
        lambda rng: {f"day {t}": x for t, x in enumerate(noise(rng))}, lambda held, t: held[f"day {t}"]
    ),
    "text": holding(lambda rng: "".join(rng.choice(["+", "-"], LENGTH)), lambda held, t: int(f"{held[t]}1")),
    "ragged": holding(
        lambda rng: [[x] * rng.integers(1, 4) for x in noise(rng, 16)], lambda held, t: held[t][0], length=16
    ),
    "day and hour": DayAndHour,
    "lasting block": Lasting,
    "by date": ByDate,
    "wrapper": InAWrapper,
    "clone and restore": Cloned,
    "beside a lock": Locked,
    "seeded by episode": ByEpisode,
    "block": holding(lambda rng: SimpleNamespace(rng=rng, block=noise(rng, 8), at=0), refill),
    "lazy block": holding(lambda rng: SimpleNamespace(rng=rng, block=[], at=0), refill),
    "block by time": holding(lambda rng: SimpleNamespace(rng=rng, block=np.zeros(10)), refill_by_time),
    "rolling": holding(lambda rng: SimpleNamespace(rng=rng, queue=deque(noise(rng, 6))), roll),
    "one ahead": holding(lambda rng: SimpleNamespace(rng=rng, next=rng.normal()), one_ahead),
    "seed": holding(seed, lambda held, t: np.random.default_rng(held + t).normal()),
    "small seed": holding(
        lambda rng: seed(rng) % 5_000, lambda held, t: random.Random(held * 99 + t).gauss()
    ),
    "seed sequence": holding(
        lambda rng: np.random.SeedSequence(seed(rng)),
        lambda held, t: np.random.default_rng(held.spawn(1)[0]).normal(),
    ),
    "own generator": holding(lambda rng: SimpleNamespace(state=seed(rng) * 2_000 + 1), congruential),
}


def rewards(env, steps):
    return np.array([env.step(0)[1] for _ in range(steps)])


@pytest.mark.parametrize("steps", [0, 11])
@pytest.mark.parametrize("kind", NOISES)
def test_noise_is_drawn_anew_from_its_distribution(kind, steps):
    random.seed(0)
    twin = started(NOISES[kind]())
    untouched = rewards(twin, steps + 4)[steps:]
    random.seed(0)
    env = started(NOISES[kind]())
    rewards(env, steps)
    simulator = simulator_of(env)
    simulated = np.array(rewards_of(simulator, [0] * 4, times=100))
    assert np.abs(simulated.mean(0)).max() < 0.45
    assert np.abs(simulated.std(0) - 1).max() < 0.3
    assert (simulator.deterministic, simulator.sees_hidden_state) == (False, False)
    assert rewards(env, 4).tolist() == untouched.tolist()


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.integers(0, LENGTH - 2), st.integers(0, 99))
def test_a_plan_does_not_depend_on_the_real_future(steps, other):
    def values(change):
        env = started(NOISES["array"]())
        rewards(env, steps)
        env.held[steps:] += change * noise(np.random.default_rng(other))[steps:]
        return mctsplan.Planner(env, budget=mctsplan.Budget(steps=200), seed=0).plan().q_values.tolist()

    assert values(0) == values(1)


def test_keys_hold_what_is_revealed_and_no_more():
    coins = holding(lambda rng: rng.integers(2, size=LENGTH), lambda held, t: held[t])
    simulator = simulator_of(started(coins()))
    assert [len({key_after(simulator, [0] * steps) for _ in range(60)}) for steps in range(3)] == [1, 2, 4]


@pytest.mark.parametrize("window", [1, 4])
def test_a_forecast_stays(window):
    forecast = holding(
        lambda rng: noise(rng, 40), lambda held, t: held[t], lambda held, t: held[t : t + window]
    )
    env = started(forecast())
    rewards(env, 5)
    simulated = np.array(rewards_of(simulator_of(env), [0] * 6, times=30))
    assert (simulated == env.held[5:11]).all(0).tolist() == [True] * window + [False] * (6 - window)


def test_each_column_has_its_own_time():
    table = holding(
        lambda rng: noise(rng, (40, 2)), lambda held, t: held[t, t % 2], lambda held, t: held[t, 0]
    )
    for steps, is_known in [(4, True), (5, False)]:
        env = started(table())
        rewards(env, steps)
        assert (len(set(rewards_of(simulator_of(env), [0], times=9))) == 1) == is_known


def route(rng):
    stops = rng.random((LENGTH + 1, 2))
    return SimpleNamespace(stops=stops, legs=np.hypot(*np.diff(stops, axis=0).T))


def by_size(rng):
    sizes = rng.permutation(LENGTH)
    return SimpleNamespace(sizes=sizes, queue=deque(np.argsort(sizes).tolist()))


KNOWN = {
    "computed": holding(route, lambda held, t: held.legs[t], lambda held, t: held.stops),
    "sorted": holding(by_size, lambda held, t: held.queue.popleft(), lambda held, t: held.sizes),
    "tariff": holding(lambda rng: np.sin(np.arange(LENGTH)), lambda held, t: held[t]),
    "shown throughout": holding(noise, lambda held, t: held[t], lambda held, t: held),
    "shown at first": holding(noise, lambda held, t: held[t], lambda held, t: held * (t == 0)),
    "shown as it moves up": holding(noise, lambda held, t: held[t], lambda held, t: np.roll(held, -t)),
}


@pytest.mark.parametrize("kind", KNOWN)
def test_fixed_or_shown_data_stays_known(kind):
    env = started(KNOWN[kind]())
    simulator = simulator_of(env)
    assert rewards_of(simulator, [0] * 9) == [tuple(rewards(env, 9))]
    assert (simulator.deterministic, simulator.sees_hidden_state) == (True, False)


def shuffled(rng, dealt=0):
    return rng.permutation(np.repeat(np.arange(13), 2)).tolist()[dealt:]


DECKS = {
    "popped": holding(shuffled, lambda held, t: held.pop()),
    "indexed": holding(lambda rng: np.array(shuffled(rng)), lambda held, t: held[t]),
    "dealt from": holding(lambda rng: shuffled(rng, 2), lambda held, t: held.pop(0)),
    "cards": holding(
        lambda rng: [Order("♠", rank) for rank in shuffled(rng)], lambda held, t: held.pop().size
    ),
}


@pytest.mark.parametrize("kind", DECKS)
def test_a_deck_keeps_its_remaining_cards(kind):
    env = started(DECKS[kind]())
    env.length = cards = len(env.held)
    rewards(env, cards - 6)
    simulated = rewards_of(simulator_of(env), [0] * 6, times=40)
    assert {tuple(sorted(one)) for one in simulated} == {tuple(sorted(rewards(env, 6)))}
    assert len(set(simulated)) > 30


def autoregression(rng):
    values = noise(rng, 40)
    for t in range(1, 40):
        values[t] += 0.8 * values[t - 1]
    return values


def chain(rng):
    """It goes round three states, and stays with probability 0.1."""
    return np.cumsum(rng.random(40) > 0.1) % 3


def popped_walk(rng):
    path = deque(50 + np.cumsum(noise(rng, 40)))
    return SimpleNamespace(path=path, now=path.popleft())


def next_of_walk(held, t):
    held.now = held.path.popleft()
    return held.now


def following(prepare):
    return holding(prepare, lambda held, t: held[t + 1], lambda held, t: held[t])


PROCESSES = {
    "random walk": (following(lambda rng: 50 + np.cumsum(noise(rng, 40))), lambda now: now, 1.0),
    "on a lattice": (following(lambda rng: np.cumsum(rng.choice([-1, 1], 40))), lambda now: now, 1.0),
    "geometric": (following(lambda rng: 50 * np.exp(np.cumsum(noise(rng, 40)) / 50)), lambda now: now, 1.0),
    "autoregression": (following(autoregression), lambda now: 0.8 * now, 1.0),
    "chain": (following(chain), lambda now: 0.9 * ((now + 1) % 3) + 0.1 * now, 0.4),
    "popped": (holding(popped_walk, next_of_walk, lambda held, t: held.now), lambda now: now, 1.0),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", PROCESSES)
def test_a_process_goes_on_from_where_it_is(kind, seed):
    build, expected, spread = PROCESSES[kind]
    env = started(build(), seed)
    now = rewards(env, 15)[-1]
    simulated = np.ravel(rewards_of(simulator_of(env), [0], times=300))
    assert simulated.mean() == pytest.approx(expected(now), abs=0.3)
    assert simulated.std() == pytest.approx(spread, abs=0.3)


def test_a_level_is_learned_from_the_past():
    env = started(holding(lambda rng: 10 * rng.normal() + noise(rng), lambda held, t: held[t])(), 3)
    past = rewards(env, 12)
    assert np.mean(rewards_of(simulator_of(env), [0], times=200)) == pytest.approx(past.mean(), abs=0.4)


def test_a_series_follows_its_forecast():
    def forecast(rng):
        told = noise(rng, 40)
        return SimpleNamespace(told=told, true=told + 0.2 * noise(rng, 40))

    env = started(holding(forecast, lambda held, t: held.true[t], lambda held, t: held.told[t : t + 2])())
    rewards(env, 7)
    simulated = np.array(rewards_of(simulator_of(env), [0, 0], times=200))
    assert simulated.mean(0) == pytest.approx(env.held.told[7:9], abs=0.1)
    assert simulated.std(0) == pytest.approx([0.2, 0.2], abs=0.07)


@pytest.mark.parametrize("told_first", [False, True])
def test_a_series_does_not_follow_from_a_forecast_of_the_whole_day(told_first):
    def day(rng):
        first, error = noise(rng), noise(rng) / 2
        return (
            SimpleNamespace(told=first, true=first + error)
            if told_first
            else SimpleNamespace(told=first + error, true=first)
        )

    env = started(holding(day, lambda held, t: held.true[t], lambda held, t: [*held.told, *np.zeros(99)])())
    assert np.std(rewards_of(simulator_of(env), [0], times=100)) == pytest.approx(0.47, abs=0.15)


SCENARIOS = noise(np.random.default_rng(0), (200, 40))


@pytest.mark.parametrize(
    "prepare",
    [lambda rng: noise(np.random.default_rng(seed(rng)), 40), lambda rng: SCENARIOS[rng.integers(200)]],
)
def test_a_series_from_one_number_does_not_follow_from_its_first_value(prepare):
    env = started(following(prepare)())
    assert np.std(rewards_of(simulator_of(env), [0], times=50)) > 0.5


def arrive(held, t):
    count = 0
    while held and held[0] <= t:
        heapq.heappop(held) if isinstance(held, list) else held.popleft()
        count += 1
    return count


def renew(held, t):
    if is_due := t >= held.time:
        held.time = t + held.rng.geometric(0.25)
    return is_due


def count_down(held, t):
    held.wait -= 1
    if is_due := held.wait == 0:
        held.wait = int(held.rng.geometric(0.25))
    return is_due


def poisson_times(rng):
    return np.sort(rng.uniform(0, 40, rng.poisson(10))).tolist()


TIMES = {
    "set": holding(
        lambda rng: set(np.flatnonzero(rng.random(40) < 0.25).tolist()), lambda held, t: t in held
    ),
    "queue": holding(lambda rng: deque(poisson_times(rng)), arrive),
    "keys": holding(
        lambda rng: {t: 1 for t in range(40) if rng.random() < 0.25}, lambda held, t: held.get(t, 0)
    ),
    "countdown": holding(lambda rng: SimpleNamespace(rng=rng, wait=int(rng.geometric(0.25))), count_down),
    "heap": holding(poisson_times, arrive),
    "so many": holding(
        lambda rng: np.cumsum(rng.exponential(4, 20)), lambda held, t: np.sum(np.ceil(held) == t)
    ),
    "one after another": holding(lambda rng: SimpleNamespace(rng=rng, time=rng.geometric(0.25)), renew),
}


@pytest.mark.parametrize("kind", TIMES)
def test_events_come_at_their_rate(kind):
    env = started(TIMES[kind]())
    rewards(env, 9)
    simulated = np.array(rewards_of(simulator_of(env), [0] * 8, times=200))
    assert np.abs(simulated.mean(0) - 0.25).max() < 0.25
    assert simulated.mean() == pytest.approx(0.25, abs=0.1)


def test_a_breakdown_is_still_to_come():
    env = started(holding(lambda rng: int(rng.integers(2, 22)), lambda held, t: t == held)())
    env.held = 20
    rewards(env, 12)
    simulated = np.array(rewards_of(simulator_of(env), [0] * 10, times=300))
    assert (simulated.sum(1) == 1).all()
    assert simulated.mean(0) == pytest.approx([0.1] * 10, abs=0.1)


class Machine(Timed):
    """It runs until its age passes a life of 4 to 11 steps. Action 1 renews it."""

    length = 60

    def prepare(self, rng):
        self.age, self.life = 0, int(rng.integers(4, 12))

    def show(self):
        return np.array([self.age])

    def use(self):
        self.age += 1
        fails = self.age > self.life and not self.action
        if fails or self.action:
            self.prepare(self.np_random)
        return fails


def test_the_rest_of_a_life_depends_on_the_age():
    env = started(Machine())
    env.life = 11
    rewards(env, 8)
    simulated = np.array(rewards_of(simulator_of(env), [0] * 4, times=300))
    assert simulated.mean(0) == pytest.approx([0.25] * 4, abs=0.15)


def test_a_series_is_found_where_an_action_stops_the_episode():
    class Offers(holding(lambda rng: noise(rng, LENGTH + 1), None, lambda held, t: held[t])):
        def step(self, action):
            self.t += 1 - action
            return self.show(), action * self.held[self.t], bool(action) or self.t == LENGTH, False, {}

    env = started(Offers())
    simulator = simulator_of(env)
    assert set(rewards_of(simulator, [1], times=9)) == {(env.held[0],)}
    assert np.std(np.array(rewards_of(simulator, [0, 1], times=50))[:, 1]) > 0.5


def test_a_series_is_found_where_only_the_last_step_pays():
    def add(held, t):
        held.total += held.values[t]
        return held.total * (t == LENGTH - 1)

    env = started(holding(lambda rng: SimpleNamespace(values=noise(rng), total=0.0), add)())
    rewards(env, LENGTH - 4)
    simulated = np.array(rewards_of(simulator_of(env), [0] * 4, times=200))[:, -1]
    assert (simulated.mean(), simulated.std()) == pytest.approx((env.held.total, 2), abs=0.5)


def test_a_value_that_follows_from_what_is_shown_stays():
    def trips(rng):
        ends = rng.random((LENGTH + 1, 2))
        return SimpleNamespace(ends=ends, fares=10 * np.hypot(*(ends.T - 0.5)))

    env = started(holding(trips, lambda held, t: held.fares[t], lambda held, t: held.ends[t])())
    rewards(env, 3)
    assert np.ravel(rewards_of(simulator_of(env), [0], times=20)) == pytest.approx(env.held.fares[3], abs=0.2)


class TwoCounters(Timed):
    def prepare(self, rng):
        self.start, self.demand = int(rng.integers(20)), noise(rng, 50)

    def use(self):
        return self.demand[self.start + self.t]


class NoisyForecast(holding(lambda rng: noise(rng, 40), lambda held, t: held[t])):
    def show(self):
        return np.array([self.held[self.t] + self.np_random.normal()])


class Impact(holding(noise, lambda held, t: held[t])):
    def use(self):
        self.held[self.t + 1 :] += self.action
        return self.held[self.t]


class NeedsOptions(NOISES["array"]):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.held = self.np_random.normal(0, options["scale"], LENGTH)
        return self.show(), {}


class OtherLevel(NOISES["array"]):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level = 9 * (options or {}).get("scale", 0)
        self.held = self.np_random.normal(self.level, 1, LENGTH)
        return self.show(), {}


class OnlyWithOptions(NOISES["array"]):
    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.held = self.np_random.normal(0, (options or {}).get("scale", 0), LENGTH)
        return result


def replayed():
    env = NOISES["array"]()
    env.lock = threading.Lock()
    return mctsplan.Replayable(env)


def from_bytes(held, t):
    """Its generator lies where Python cannot look, as that of a native engine does."""
    return held.read(1)[0]


REFUSED = {
    "inside native code": holding(lambda rng: io.BytesIO(rng.bytes(99)), from_bytes),
    "no single attribute": TwoCounters,
    "with noise": NoisyForecast,
    "only in part": holding(lambda rng: noise(rng, 40), lambda held, t: held[t], lambda held, t: held[t] > 0),
    "as on its mean": holding(noise, lambda held, t: held[t], lambda held, t: held.mean()),
    "still to come": Impact,
    "a replay repeats it": replayed,
    "cannot be reset privately": NeedsOptions,
    "quite other values": OtherLevel,
    "resets without options": OnlyWithOptions,
    "a seed that cannot be drawn anew": holding(
        lambda rng: 7, lambda held, t: random.Random(held + t).random()
    ),
    "have told of it": holding(
        seed,
        lambda held, t: random.Random(held + t).random(),
        lambda held, t: random.Random(held + t).random(),
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_drawn_anew_is_refused(reason):
    env = REFUSED[reason]()
    env.reset(seed=0, options={"scale": 1})
    with pytest.raises(mctsplan.SnapshotError, match=f"{reason}.*belief=.*foresight=True"):
        mctsplan.Planner(env)
    assert rewards_of(simulator_of(env, foresight=True), [0] * 3) == [tuple(rewards(env, 3))]


def test_whole_numbers_drawn_by_a_reset_that_needs_options_are_refused():
    class Demands(gym.Env):
        action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(LENGTH + 1)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.t, self.demands = 0, self.np_random.integers(options["most"], size=LENGTH)
            return self.t, {}

        def step(self, action):
            self.t += 1
            return self.t, float(self.demands[self.t - 1]), self.t == LENGTH, False, {}

    (env := Demands()).reset(seed=0, options={"most": 100})
    with pytest.raises(mctsplan.SnapshotError, match="cannot be reset privately"):
        mctsplan.Planner(env)


def test_a_change_of_parameters_is_followed():
    class Scaled(NOISES["array"]):
        def __init__(self):
            self.mean = 0.0

        def prepare(self, rng):
            self.held = self.mean + noise(rng)

    env = started(Scaled())
    simulator = simulator_of(env)
    env.mean = 50.0
    env.reset()
    simulator.sync()
    assert np.mean(rewards_of(simulator, [0], times=50)) == pytest.approx(50, abs=0.6)


@pytest.mark.parametrize("name", ["spread", "weight"])
def test_noise_that_is_turned_on_later_is_found(name):
    class Switched(Timed):
        spread = weight = 1

        def prepare(self, rng):
            self.held = self.spread * noise(rng)

        def use(self):
            return self.weight * self.held[self.t]

    env = Switched()
    setattr(env, name, 0)
    simulator = simulator_of(started(env))
    setattr(env, name, 1)
    env.reset()
    simulator.sync()
    assert np.std(rewards_of(simulator, [0], times=50)) > 0.5


def test_a_series_that_a_late_step_draws_is_found():
    def late(held, t):
        if t == 40:
            held.block = noise(held.rng, 20)
        return held.block[t % 20]

    env = started(holding(lambda rng: SimpleNamespace(rng=rng, block=np.zeros(20)), late, length=60)())
    rewards(env, 45)
    assert np.std(rewards_of(simulator_of(env), [0], times=50)) > 0.5


def test_a_draw_that_the_observation_tells_of_is_the_present():
    def answer(held, t):
        right, held.question = held.question % 3, int(held.rng.integers(50))
        return right

    quiz = holding(
        lambda rng: SimpleNamespace(rng=rng, question=0), answer, lambda held, t: np.sin(held.question)
    )
    env = started(quiz())
    rewards(env, 3)
    assert set(rewards_of(simulator_of(env), [0], times=20)) == {tuple(rewards(env, 1))}


@pytest.mark.parametrize("as_list", [False, True])
def test_data_that_resets_take_from_a_cache_stays_whole(as_list):
    def load():
        table = noise(np.random.default_rng(0), (30, LENGTH))
        return table.tolist() if as_list else table

    cached = functools.cache(load)
    simulator_of(started(holding(lambda rng: cached()[rng.integers(30)], lambda held, t: held[t])()))
    assert np.array_equal(cached(), load())


def test_a_private_reset_does_not_close_the_real_simulator():
    class Engine(Cloned):
        file = None

        def prepare(self, rng):
            if self.file:
                self.file.close()
            self.file, self.held = io.BytesIO(), noise(rng)

    env = started(Engine())
    assert np.std(rewards_of(simulator_of(env), [0], times=50)) > 0.5
    assert not env.file.closed


def test_an_error_far_beyond_the_search_does_not_stop_the_planner():
    env = started(holding(lambda rng: noise(rng, 40), lambda held, t: held[t], length=1_000)())
    assert np.std(rewards_of(simulator_of(env), [0], times=50)) > 0.5


def test_a_fair_coin_is_not_beaten():
    class Bets(holding(lambda rng: rng.integers(2, size=LENGTH), None)):
        def use(self):
            return 1 if self.held[self.t] == self.action else -1

    env, total = Bets(), 0
    planner = mctsplan.Planner(env, budget=mctsplan.Budget(steps=100), seed=0)
    for episode in range(4):
        env.reset(seed=episode)
        total += sum(env.step(planner.plan().action)[1] for _ in range(LENGTH))
    assert abs(total) < 3 * (4 * LENGTH) ** 0.5
