"""PUCT and Gumbel search against mctx on the CPU, in Connect Four (pgx's, for mctx).

Both sides search from the empty board with a new tree, and call their evaluator on one leaf of each tree at
a time unless a row says otherwise. Compiling is not timed. mctx may use every core; we use one.
"""

import argparse
from time import perf_counter

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx

import mctsplan
from mctsplan_envs import GAMES
from measure import machine, mean_with_interval

COLUMNS, CELLS, HIDDEN = 7, 42, 64
_rng = np.random.default_rng(0)
SIZES = (2 * CELLS, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, COLUMNS + 1)
WEIGHTS = [(_rng.normal(size=size) / np.sqrt(size[0])).astype(np.float32) for size in SIZES]


@mctsplan.compiled(checked=False)
class Indifferent(GAMES["connect-four"]):
    """The trivial evaluator as part of the model, compiled with the search as mctx's is."""

    def prior(self, state, action):
        return 0.0

    def leaf_value(self, state):
        return 0.0, 0.0


def network(xp, planes):
    """The logits and the value that two layers of 64 give, in NumPy or in JAX."""
    hidden = xp.maximum(xp.maximum(planes @ WEIGHTS[0], 0) @ WEIGHTS[1], 0)
    out = hidden @ WEIGHTS[2]
    return out[:, :COLUMNS], xp.tanh(out[:, COLUMNS])


def trivial(boards):
    return EVEN[: len(boards)], NOTHING[: len(boards)]


EVEN, NOTHING = np.ones((4096, COLUMNS)), np.zeros(4096)
_PLANES = np.array([[0, 0], [1, 0], [0, 1]], np.float32)


def by_network(boards):
    logits, values = network(np, _PLANES[boards].reshape(len(boards), -1))
    return np.exp(logits), values


def theirs(rule, trees, simulations, uses_network):
    game = pgx.make("connect_four")

    def evaluate(states):
        if uses_network:
            logits, values = network(jnp, states.observation.reshape(trees, -1).astype(jnp.float32))
        else:
            logits, values = jnp.zeros((trees, COLUMNS)), jnp.zeros(trees)
        return jnp.where(states.legal_action_mask, logits, -1e9), jnp.where(states.terminated, 0.0, values)

    def step(_, __, actions, states):
        after = jax.vmap(game.step)(states, actions)
        logits, values = evaluate(after)
        reward, discount = after.rewards[jnp.arange(trees), states.current_player], after.terminated - 1.0
        return mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits, value=values
        ), after

    @jax.jit
    def search(key, states):
        logits, values = evaluate(states)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        if rule == "puct":
            return mctx.muzero_policy(None, key, root, step, simulations, dirichlet_fraction=0.0).action
        return mctx.gumbel_muzero_policy(None, key, root, step, simulations, gumbel_scale=0.0).action

    key = jax.random.PRNGKey(0)
    states = jax.vmap(game.init)(jax.random.split(key, trees))
    return lambda: search(key, states).block_until_ready()


def ours(rule, trees, simulations, evaluator, batch):
    options = {"batch": batch, "reuse": False} | ({"interior": "policy"} if rule == "gumbel" else {})
    options |= {} if evaluator else {"rollout": mctsplan.Rollout(steps=0)}
    game = GAMES["connect-four"]() if evaluator else Indifferent()
    algorithm, budget = getattr(mctsplan, rule)(**options), mctsplan.Budget(simulations=simulations)
    planners = [
        mctsplan.Planner(game, algorithm, budget=budget, evaluator=evaluator, seed=seed)
        for seed in range(trees)
    ]
    if trees > 1 and evaluator:
        return lambda: mctsplan.plan_together(planners)
    return lambda: [planner.plan() for planner in planners]


def seconds_of(search, least=0.1):
    began, runs = perf_counter(), 0
    while not runs or perf_counter() - began < least:
        search()
        runs += 1
    return (perf_counter() - began) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=1_000)
    parser.add_argument("--trees", type=int, nargs="+", default=[1, 256])
    parser.add_argument("--rules", nargs="+", default=["puct", "gumbel"])
    parser.add_argument("--rounds", type=int, default=10, help="for one tree; more trees get 3")
    options = parser.parse_args()
    print(f"{machine()}; mctx {mctx.__version__}, jax {jax.__version__}")
    print(
        "| rule | trees | evaluator | ours, a second | mctx | ratio |\n| --- | --- | --- | --- | --- | --- |"
    )
    for rule, trees in ((rule, trees) for rule in options.rules for trees in options.trees):
        work, rounds = trees * options.simulations, options.rounds if trees == 1 else 3
        kinds = {
            False: {"trivial, compiled": (None, 1), "trivial, in Python": (trivial, 1)},
            True: {"network": (by_network, 1)},
        }
        if trees == 1:
            kinds[False]["trivial, in Python, 16 leaves a call"] = trivial, 16
            kinds[True]["network, 16 leaves a call"] = by_network, 16
        for uses_network, rows in kinds.items():
            searches = [theirs(rule, trees, options.simulations, uses_network)]
            searches += [ours(rule, trees, options.simulations, *row) for row in rows.values()]
            for search in searches:
                search()
            peer, *own = np.array([[seconds_of(search) for search in searches] for _ in range(rounds)]).T
            for name, times in zip(rows, own, strict=True):
                rates = f"{work / times.mean():,.0f} | {work / peer.mean():,.0f}"
                print(
                    f"| {rule} | {trees} | {name} | {rates} | {mean_with_interval(peer / times)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
