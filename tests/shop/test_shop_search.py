import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shop_samples import any_schedule, brute_force, random_shop

import mctsplan
from mctsplan_envs import JobShop, read
from mctsplan_envs.shop import graph, tabu
from mctsplan_envs.shop.environment import random_jobs
from mctsplan_envs.shop.moves import MOVE, trace_critical_path

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10**6)


def solve(model, steps, algorithm="auto"):
    return mctsplan.solve(model, algorithm, budget=mctsplan.Budget(steps=steps), seed=0)


@quick
@given(seeds)
def test_moves_close_no_cycle_and_keep_the_longest_paths_true(seed):
    model, rng = JobShop(**random_shop(seed, jobs=5, length=5)), mctsplan.Random(seed)
    options = any_schedule(model, np.random.default_rng(seed))
    nodes, order = graph.build_graph(model, options)
    path, moves = np.empty_like(order), np.empty(1000, MOVE)
    for _ in range(15):
        length = trace_critical_path(nodes, order[rng.integers(len(order))], path, rng)
        count = tabu._list_moves(model, nodes, path, length, moves, rng)
        if count:
            chosen = moves[rng.integers(count)]
            stale_ends, stale_tails = graph.move(model, nodes, order, chosen.option, chosen.behind)
            graph.update_ends(nodes, order, stale_ends)
            graph.update_tails(nodes, order, stale_tails)
        graph.write_options(nodes, order, options)
        rebuilt, _ = graph.build_graph(model, options)
        for field in ("end", "tail", "before", "after", "job_before", "rank"):
            assert nodes[field].tolist() == rebuilt[field].tolist()


@settings(quick, max_examples=100)
@given(seeds)
def test_solve_finds_the_optimum_of_brute_force(seed):
    shop = random_shop(seed)
    assert solve(JobShop(**shop), 30_000).solution.objective == pytest.approx(brute_force(**shop))


def cp_sat(jobs, objective="makespan", release=None, due=None, weights=None):
    cp_model = pytest.importorskip("ortools.sat.python.cp_model")
    model, machines, ends = cp_model.CpModel(), {}, []
    for job, ready in zip(jobs, release or [0] * len(jobs), strict=True):
        for operation in job:
            start, end = model.new_int_var(0, 2000, ""), model.new_int_var(0, 2000, "")
            used = [model.new_bool_var("") for _ in operation]
            for (machine, time), flag in zip(operation.items(), used, strict=True):
                machines.setdefault(machine, []).append(
                    model.new_optional_interval_var(start, time, end, flag, "")
                )
            model.add_exactly_one(used)
            model.add(start >= ready)
            ready = end
        ends.append(ready)
    for intervals in machines.values():
        model.add_no_overlap(intervals)
    costs = [model.new_int_var(0, 2001, "") for _ in jobs]
    for job, end in enumerate(ends):
        if objective == "makespan":
            model.add(costs[0] >= end)
        elif due[job] is not None:
            model.add(costs[job] >= end - due[job])
    model.minimize(sum(weight * cost for weight, cost in zip(weights or [1], costs, strict=False)))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


@pytest.mark.parametrize("seed", range(12))
def test_solve_finds_the_optimum_of_cp_sat(seed):
    shop = random_shop(seed, jobs=7, length=6, machines=5, durations=range(20))
    assert solve(JobShop(**shop), 300_000).solution.objective == pytest.approx(cp_sat(**shop))


@pytest.mark.parametrize("objective", ["makespan", "tardiness"])
@pytest.mark.parametrize("alternatives", [1, 2])
def test_one_call_of_improve_beats_many_rollouts(alternatives, objective):
    model = JobShop(
        random_jobs(15, 15, alternatives, seed=0), objective=objective, due=[1000 // alternatives] * 15
    )
    assert solve(model, 45_000).value > solve(model, 45_000, "nrpa:effort=0").value


def test_a_shop_of_20000_operations_is_proven_optimal():
    jobs = random_jobs(1000, 20, 1, seed=0)
    busiest = max(
        sum(operation.get(machine, 0) for job in jobs for operation in job) for machine in range(20)
    )
    result = solve(JobShop(jobs), 200_000)
    assert result.optimal
    assert busiest <= result.solution.objective < 1.005 * busiest


@pytest.mark.skipif("MCTSPLAN_DATA" not in os.environ, reason="needs the public instances")
@pytest.mark.parametrize(
    ("name", "optimum", "proven"),
    [
        ("jobshop/ft06", 55, False),
        ("jobshop/orb07", 397, False),
        ("jobshop/la31", 1784, True),
        ("jobshop/ta71", 5464, True),
        ("flexible/Mk01.fjs", 40, False),
        ("flexible/Mk09.fjs", 307, True),
    ],
)
def test_published_optima(name, optimum, proven):
    result = solve(read(Path(os.environ["MCTSPLAN_DATA"], name)), 400_000)
    assert (result.solution.objective, result.optimal) == (optimum, proven)


def test_improve_leaves_a_schedule_under_way_alone():
    model = JobShop([[(0, 1)], [(0, 5)], [(0, 1), (1, 9)]])
    state = model.initial_state(None)
    model.step(state, 0)
    actions = model.improve(state, np.array([1, 2, 3]), mctsplan.Random(0), mctsplan.Effort(100))
    assert actions.tolist() == [1, 2, 3]


@pytest.mark.parametrize("objective", ["makespan", "tardiness"])
def test_check_model_passes(objective):
    jobs = random_shop(1, jobs=4, length=4, durations=[0, 0.1, 0.7, 2])["jobs"]
    jobs[0].append({0: 1, 1: 2, 2: 0.5})
    model = JobShop(jobs, objective=objective, release=[0, 1, 0, 0.5], due=[2, None, 1, 3])
    mctsplan.check_model(model, steps=100)
