"""Print the table of the suite: python -m benchmarks.suite --help."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

from .baselines import BASELINES, RANDOM
from .episodes import HALVES, Results, attempt, can_play, jobs_for, version
from .report import HEADER, Row, summary


def positive(kind):
    def number(text):
        if kind(text) <= 0:
            raise argparse.ArgumentTypeError(f"{text} is not above 0")
        return kind(text)

    return number


def parse(arguments):
    parser = argparse.ArgumentParser("python -m benchmarks.suite", description="Planners against baselines.")
    add, budget = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    budget("--steps", type=positive(int), default=1000, help="for each decision (default: 1000)")
    budget("--seconds", type=positive(float), help="for each decision")
    add("--episodes", type=positive(int), help="default: 10, and 3 in the slow third-party problems")
    add("--half", choices=HALVES, help="default: both")
    add("--problems", nargs="+", metavar="NAME", help="problems, kinds, own or third-party (default: all)")
    add("--planners", nargs="*", default=["auto"], metavar="CONTENDER", help="a row for each (default: auto)")
    add(
        "--baselines",
        nargs="*",
        default=list(BASELINES),
        metavar="CONTENDER",
        help=f"default: {' '.join(BASELINES)}",
    )
    add("--workers", type=positive(int), default=1, help="processes that play episodes (default: 1)")
    add("--results", type=Path, metavar="FILE", help="keeps finished episodes, and spares playing them again")
    options = parser.parse_args(arguments)
    if options.seconds:
        options.steps = None
    halves = [options.half] if options.half else HALVES
    known = {label for half in halves for problem in HALVES[half].values() for label in labels(problem)}
    if unknown := set(options.problems or ()) - known:
        parser.error(f"no such problem: {', '.join(sorted(unknown))}. Choose from {', '.join(sorted(known))}")
    return options, halves


def labels(problem):
    """Return the words of --problems that select a problem."""
    return {problem.name, problem.kind, "third-party" if problem.needs else "own"}


def episodes_of(problem, options, results, each):
    """Play what the results lack. Return the episodes of every contender that has them all."""
    count = options.episodes or (3 if problem.needs else 10)
    contenders = dict.fromkeys([*options.planners, *options.baselines, RANDOM])
    jobs = {name: jobs_for(problem.name, name, options.steps, options.seconds, count) for name in contenders}
    missing = [job for wanted in jobs.values() for job in wanted if job not in results and can_play(job)]
    for job, episode in zip(missing, each(attempt, missing), strict=True):
        if isinstance(episode, str):
            print(f"{job.contender} failed in {job.problem}, seed {job.seed}: {episode}", file=sys.stderr)
        else:
            results.add(job, episode)
    complete = {name: wanted for name, wanted in jobs.items() if all(job in results for job in wanted)}
    return {name: [results[job] for job in wanted] for name, wanted in complete.items()}, count


def print_half(half, options, results, each):
    problems = [p for p in HALVES[half].values() if not options.problems or labels(p) & set(options.problems)]
    if not problems:
        return
    print(f"\n## {half}\n\n{HEADER}")
    rows, notes = {planner: [] for planner in options.planners or ["none"]}, []
    for problem in problems:
        if absent := [module for module in problem.needs if not find_spec(module)]:
            notes.append(f"Skipped {problem.name}: it needs {' and '.join(absent)}, not installed.")
            continue
        played, count = episodes_of(problem, options, results, each)
        baselines = {name: played[name][:count] for name in options.baselines if name in played}
        notes += [
            f"{name} lacks episodes in {problem.name}." for name in options.baselines if name not in played
        ]
        for planner, own in rows.items():
            own.append(Row(problem, planner, played.get(planner, [])[:count], baselines, played.get(RANDOM)))
            print(own[-1], flush=True)
    for text in [*notes, *(summary(own) for own in rows.values() if own)]:
        print(f"\n{text}")


def main(arguments=None):
    options, halves = parse(arguments)
    results = Results(options.results)
    budget = f"{options.seconds} s" if options.seconds else f"{options.steps:,} steps"
    print(f"{budget} a decision; this version of mctsplan is #{version()}")
    with ProcessPoolExecutor(options.workers) if options.workers > 1 else nullcontext() as pool:
        for half in halves:
            print_half(half, options, results, pool.map if pool else map)


if __name__ == "__main__":
    main()
