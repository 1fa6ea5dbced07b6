"""What the baselines simulate in: a private environment that never holds the real future."""

import io
import itertools
import pickle
from functools import reduce

import gymnasium as gym
import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState)


class Choices:
    """A finite action space, whose actions a plan holds as indices."""

    def __init__(self, space):
        if isinstance(space, gym.spaces.Discrete):
            self.actions = list(range(space.start, space.start + space.n))
        else:
            sizes = space.nvec if isinstance(space, gym.spaces.MultiDiscrete) else [2] * space.n
            self.actions = [np.array(parts, space.dtype) for parts in itertools.product(*map(range, sizes))]

    def sample(self, rng, *shape):
        return rng.integers(len(self.actions), size=shape)

    def spread(self, rng):
        """Return the first actions that rollouts compare."""
        return rng.permutation(len(self.actions))

    def decode(self, plan, env):
        """Yield each action when it is due. An index that the mask forbids picks among the legal ones."""
        mask = getattr(env.unwrapped, "action_masks", None)
        for index in plan.tolist():
            if mask and not (legal := mask())[index]:
                index = legal.nonzero()[0][index % np.count_nonzero(legal)]
            yield self.actions[index]


class Vectors:
    """A `Box`, or a `Dict` of them, whose actions a plan holds as vectors between −1 and 1."""

    def __init__(self, space):
        self.space, self.box = space, gym.spaces.flatten_space(space)
        self.size = self.box.shape[0]

    def sample(self, rng, *shape):
        return rng.uniform(-1, 1, (*shape, self.size))

    def spread(self, rng):
        return np.linspace(-1, 1, 11)[:, None] if self.size == 1 else self.sample(rng, 8 * self.size)

    def decode(self, plan, env):
        actions = self.box.low + (plan + 1) / 2 * (self.box.high - self.box.low)
        actions = (actions if self.box.dtype.kind == "f" else actions.round()).astype(self.box.dtype)
        if isinstance(self.space, gym.spaces.Box):
            return iter(actions)
        return (gym.spaces.unflatten(self.space, action) for action in actions)


def encoding(space):
    """Return how plans hold the actions of a space."""
    return Vectors(space) if isinstance(space, gym.spaces.Box | gym.spaces.Dict) else Choices(space)


class Simulator:
    """Plays plans from the real environment's present state, and refuses to pass the budget of steps.

    It takes the state without its generators. Before each plan, it redraws whatever is hidden or was drawn
    in advance.
    """

    def __init__(self, problem, rng):
        self.problem, self.rng = problem, rng
        self.generators = rng, np.random.RandomState(rng.bit_generator)
        self.env = problem.make()
        self.env.reset(seed=0)
        self.encoding = encoding(self.env.action_space)
        self.steps_left = 0

    def start(self, real, steps):
        """Take the present state, and allow so many steps from it."""
        self.steps_left = steps
        if self.problem.belief is not None:
            self.belief, real = real.belief, real.env
        places = self._places(real)
        self.places = [(reduce(getattr, owner, self.env), name) for *owner, name in places]
        pickler = pickle.Pickler(file := io.BytesIO())
        pickler.persistent_id = lambda part: (
            GENERATORS.index(type(part)) if type(part) in GENERATORS else None
        )
        pickler.dump([reduce(getattr, place, real) for place in places])
        self.state = file.getvalue()

    def returns(self, plans):
        """Return what each plan earns in one new future, which is common to them all."""
        self.rng.bit_generator.advance(2**40)
        future = self.rng.bit_generator.state
        totals = np.zeros(len(plans))
        for number, plan in enumerate(plans):
            self.rng.bit_generator.state = future
            totals[number] = self.play(plan)
        return totals

    def play(self, plan):
        """Return what a plan earns in a future of its own."""
        if len(plan) > self.steps_left:
            raise RuntimeError(
                f"A plan of {len(plan)} steps would pass the budget: {self.steps_left} are left."
            )
        self._restore()
        total, steps = 0.0, 0
        for action in self.encoding.decode(plan, self.env):
            _, reward, terminated, truncated, _ = self.env.step(action)
            total += reward
            steps += 1
            if terminated or truncated:
                break
        self.steps_left -= steps
        return total

    def _restore(self):
        unpickler = pickle.Unpickler(io.BytesIO(self.state))
        unpickler.persistent_load = self.generators.__getitem__
        for (owner, name), value in zip(self.places, unpickler.load(), strict=True):
            setattr(owner, name, value)
        if self.problem.belief is not None:
            self.belief.impose(self.env.unwrapped, self.rng)
        if self.problem.redraw:
            self.problem.redraw(self.env.unwrapped, self.rng)

    def _places(self, real):
        """List the paths of attributes that hold the state, through the wrappers."""
        places, prefix = [], ()
        while isinstance(real, gym.Wrapper):
            if isinstance(real, gym.wrappers.TimeLimit):
                places.append((*prefix, "_elapsed_steps"))
            real, prefix = real.env, (*prefix, "env")
        paths = self.problem.state or [
            name
            for name, value in vars(real).items()
            if name != "_np_random_seed" and not callable(value) and not isinstance(value, gym.Space)
        ]
        return places + [(*prefix, *path.split(".")) for path in paths]
