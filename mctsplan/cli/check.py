"""`mctsplan check`."""

import inspect
from contextlib import ExitStack
from dataclasses import asdict
from typing import Annotated

from typer import Argument

from mctsplan.cli.common import options
from mctsplan.cli.common.output import as_json, results_stream


def check(
    name: Annotated[
        str, Argument(metavar="PROBLEM", help="An environment's id, a game, file.py:Class or module:Class.")
    ],
    env_args: options.EnvArgs = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Test an environment or a model, and say what is wrong with it."""
    keywords = options.keywords_of(env_args)

    from mctsplan.adapters.kinds import problem_of
    from mctsplan.check import check_model
    from mctsplan.cli.common.problems import make_problem
    from mctsplan.experiments.episodes import seed_global_generators

    with results_stream() as out, ExitStack() as cleanup:
        seed_global_generators(seed)
        problem = make_problem(name, keywords)
        if hasattr(problem, "reset"):
            problem_of(problem)  # refuses what cannot be planned in
            cleanup.callback(getattr(problem, "close", lambda: None))
            # An object with clone and restore need not take a seed.
            problem.reset(**{"seed": seed} if inspect.signature(problem.reset).parameters else {})
        report = check_model(problem, seed=seed)
        print(as_json(asdict(report)) if json else report, file=out)
