"""`mctsplan solve`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import mctsplan
from mctsplan.budget import Budget, is_counted
from mctsplan.cli.common import options
from mctsplan.cli.common.options import count_option
from mctsplan.cli.common.output import as_json, results_stream, say
from mctsplan.cli.solve.termination import Termination
from mctsplan.cli.solve.timing import Stopwatch
from mctsplan.errors import SettingError

if TYPE_CHECKING:
    from mctsplan.cli.solve.outputs import Outputs
    from mctsplan.workers.cluster import Cluster

_DEFAULT_SECONDS = 10.0
_MOST_DEFAULT_WORKERS = 8


def solve(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="A spreadsheet (CSV or xlsx) or a benchmark file.", readable=False),
    ],
    output: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="Write .csv, .json, .sol, .tour, or a picture: .png, .svg, .pdf. Repeat it for more.",
            readable=False,
        ),
    ] = None,
    convergence: Annotated[
        Path | None, Option(metavar="PATH", help="Plot the best objective over time: .png, .svg or .pdf.")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Seconds for the whole command; 10 if no limit is given.")
    ] = None,
    steps: Annotated[float | None, Option(metavar="N", help="Steps for the whole search.")] = None,
    simulations: Annotated[
        float | None, Option(metavar="N", help="Simulations for the whole search.")
    ] = None,
    algorithm: options.AlgorithmText = "auto",
    seed: options.Seed = 0,
    workers: Annotated[
        int | None, count_option("Searches at once. By default one a core, at most 8.")
    ] = None,
    scheduler: options.Scheduler = None,
    instance: Annotated[
        str | None, Option(metavar="NAME", help="Which instance or sheet, by name or by number from 1.")
    ] = None,
    objective: Annotated[str | None, Option(metavar="NAME", help="Shops: makespan or tardiness.")] = None,
    capacity: Annotated[float | None, Option(metavar="X", help="Routing: what a vehicle carries.")] = None,
    vehicles: Annotated[int | None, Option(metavar="N", help="Routing: the most vehicles to use.")] = None,
    depot: Annotated[str | None, Option(metavar="NAME", help="Routing: the stop where routes begin.")] = None,
    speed: Annotated[float | None, Option(metavar="X", help="Routing: distance in a unit of time.")] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help='Spreadsheets: the decimal mark, "." or ",".')
    ] = None,
    game: Annotated[
        str | None, Option(metavar="NAME", help="Boards: samegame, clickomania or bubble-breaker.")
    ] = None,
    shop: Annotated[
        str | None, Option(metavar="KIND", help="Shops: job, flow (one order on all machines) or open.")
    ] = None,
    rounding: Annotated[
        str | None,
        Option(metavar="HOW", help="Distances: round (whole numbers), truncate (one decimal) or exact."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Solve without this column, sheet or keyword. Repeat it for more."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=HEADER", help="Spreadsheets: what a column holds. Repeat it for more."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Text files: the encoding, such as cp1250.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Schedule a shop, route vehicles or clear a board, from a file."""
    stopwatch = Stopwatch()
    budget = options.budget_of(simulations, steps, seconds) or Budget(seconds=_DEFAULT_SECONDS)
    with Termination() as termination:
        try:
            from mctsplan.algorithms.text import as_algorithm
            from mctsplan.cli.solve import report
            from mctsplan.cli.solve.outputs import Outputs
            from mctsplan.workers.cluster import connected
            from mctsplan_envs import read

            with results_stream():  # the user's file may print
                preset = as_algorithm(algorithm)
            outputs = Outputs(file, output or [], convergence, decimal)
            model = read(
                file,
                instance=instance,
                objective=objective,
                capacity=capacity,
                vehicles=vehicles,
                depot=depot,
                speed=speed,
                decimal=decimal,
                game=game,
                shop=shop,
                rounding=rounding,
                ignore=ignore or (),
                columns=_headers_by_role(column or []),
                encoding=encoding,
            )
            outputs.require_fit(model)
            with results_stream(), nullcontext() if scheduler is None else connected(scheduler) as cluster:
                workers = workers or _default_workers(budget, cluster)
                settings = {"seed": seed, "workers": workers, "scheduler": cluster and cluster.client}
                result = _search(model, preset, budget, settings, stopwatch, outputs)
            termination.searching = False
        except KeyboardInterrupt:
            say("Interrupted before a solution was found.")
            raise Exit(termination.exit_code) from None
        record = report.as_record(result, seed, workers)
        try:
            outputs.write(model, result, record)
        finally:  # a full disk must not lose the answer
            print(as_json(record) if json else report.as_text(file, model, result), flush=True)
        for path in outputs.paths:
            say(f"Wrote {path}")
        if result.stop_reason == "interrupted":
            say("Interrupted. This is the best solution so far.")
            raise Exit(termination.exit_code)


def _headers_by_role(pairs: list[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for pair in pairs:
        role, _, header = (part.strip() for part in pair.partition("="))
        if not (role and header):
            raise SettingError(
                f'--column {pair} is not valid. Give ROLE=HEADER, such as "duration=Run time".'
            )
        if headers.setdefault(role, header) != header:
            raise SettingError(f"--column gives {role} both {headers[role]!r} and {header!r}. Keep one.")
    return headers


def _default_workers(budget: Budget, cluster: "Cluster | None") -> int:
    """With a budget of steps or simulations the answer depends on this number, so the cluster is ignored."""
    from mctsplan.workers.pool import available_cores

    slots = cluster.count_threads() if cluster and not is_counted(budget) else 0
    return slots or min(available_cores(), _MOST_DEFAULT_WORKERS)


def _search(
    model: Any,
    algorithm: "mctsplan.Algorithm",
    budget: Budget,
    settings: dict[str, Any],
    stopwatch: Stopwatch,
    outputs: "Outputs",
) -> "mctsplan.SolveResult":
    from mctsplan.cli.solve.progress import showing_progress
    from mctsplan.solver import solve_after
    from mctsplan.solver.searches import search_seconds

    outputs.prepare()  # now, so that the stopwatch sees what that takes
    spent = stopwatch.overhead(outputs.pictures)
    with showing_progress(model, budget.seconds and search_seconds(budget.seconds, spent)) as progress:
        return solve_after(spent, model, algorithm, budget=budget, progress=progress, **settings)
