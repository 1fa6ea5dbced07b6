"""`mctsplan compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Argument, Exit, Option

from mctsplan.cli.common import options
from mctsplan.cli.common.output import INTERRUPTED, as_json, results_stream, say
from mctsplan.cli.common.progress import progress_bar
from mctsplan.cli.compare import flags
from mctsplan.errors import SettingError
from mctsplan.experiments.results.records import MEASURES
from mctsplan.validation import require_choice

if TYPE_CHECKING:
    from mctsplan.experiments.results.comparison import Comparison
    from mctsplan.experiments.running import Run

_FAILED = 1


def compare(
    targets: Annotated[
        list[str],
        Argument(
            metavar="ENV_ID... | FILE",
            help="Environments; or a .toml file of settings; or a .jsonl file of results, to report on.",
        ),
    ],
    algorithms: Annotated[
        list[str] | None,
        Option(
            "--algorithm", metavar="[LABEL=]TEXT", help="Repeat it for more. By default, random and auto."
        ),
    ] = None,
    policies: Annotated[
        list[str] | None,
        Option("--policy", metavar="[LABEL=]FILE", help="A trained model.zip, or file.py:function."),
    ] = None,
    evaluator: Annotated[
        str | None, Option(metavar="FILE", help="The same, to guide puct and gumbel, or else auto.")
    ] = None,
    normalizer: Annotated[
        str | None,
        Option(metavar="FILE", help="The VecNormalize of those models, or false if they had none."),
    ] = None,
    simulations: Annotated[
        list[str] | None, Option(metavar="N,N...", help="Simulations a decision, for each budget.")
    ] = None,
    steps: Annotated[list[str] | None, Option(metavar="N,N...", help="Model steps, likewise.")] = None,
    seconds: Annotated[list[str] | None, Option(metavar="S,S...", help="Seconds, likewise.")] = None,
    episodes: Annotated[
        int | None, Option(metavar="N", help="10 by default. Episode i is reset with seed + i.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="0 by default.")] = None,
    env_args: options.EnvArgs = None,
    max_steps: Annotated[int | None, Option(metavar="N", help="Stop each episode after N steps.")] = None,
    discount: Annotated[
        float | None, Option(metavar="X", help="For the searches and the discounted returns.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the episodes in this .jsonl file, or resume it.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Processes that share the episodes.")] = None,
    scheduler: options.Scheduler = None,
    reports: Annotated[
        list[Path] | None,
        Option(
            "--report", metavar="FILE", help="Write a table (.md, .tex, .csv) or a plot (.png, .pdf, .svg)."
        ),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="LABEL", help="Take differences from this contender, not the first.")
    ] = None,
    measure: Annotated[
        str, Option(metavar="KEY", help="What to report: return or discounted_return.")
    ] = "return",
    json: options.Json = False,
) -> None:
    """Compare algorithms and trained policies over environments, budgets and seeds."""
    given = {
        "contenders": flags.contenders_of(algorithms or [], policies or [], evaluator, normalizer),
        "budgets": flags.budgets_of(simulations=simulations, steps=steps, seconds=seconds),
        "episodes": episodes,
        "seed": seed,
        "max_steps": max_steps,
        "discount": discount,
        "output": output,
        "workers": workers,
        "scheduler": scheduler,
    }
    reports, interrupted = reports or [], False
    require_choice("measure", measure, MEASURES)

    from mctsplan.experiments.results.comparison import Comparison

    with results_stream() as stream:
        if len(targets) == 1 and flags.names_results(targets[0]):
            if env_args or any(value is not None for value in given.values()):
                raise SettingError(
                    f"{targets[0]} is only reported on, so it takes --report, --baseline, --measure and "
                    "--json. To resume it, repeat the command that began it."
                )
            _require_reports(reports, Path(targets[0]))
            comparison = Comparison.load(targets[0])
        else:
            run = _prepare(given | {"envs": flags.envs_of(targets, env_args)}, reports, baseline)
            interrupted = _play(run)
            comparison = Comparison(run.contents)
        _report(comparison, [] if interrupted else reports, baseline, measure, json, stream)
    if interrupted:
        advice = "Run it again to resume." if run.output else "With --output FILE, a run can be resumed."
        say(f"Interrupted after {len(comparison.episodes):,} of {run.total:,} episodes. {advice}")
        raise Exit(INTERRUPTED)
    if failed := [episode for episode in comparison.episodes if episode["error"] is not None]:
        first = failed[0].get("traceback") or failed[0]["error"]
        say(f"{len(failed):,} of {len(comparison.episodes):,} episodes failed. The first:\n{first.rstrip()}")
        raise Exit(_FAILED)


def _prepare(given: dict[str, Any], reports: list[Path], baseline: str | None) -> "Run":
    from mctsplan.experiments.running import Run
    from mctsplan.experiments.study import configure

    study = configure(given)
    if baseline is not None:
        require_choice("baseline", baseline, study.contenders)
    _require_reports(reports, study.output)
    return Run(study)


def _require_reports(reports: list[Path], results: Path | None) -> None:
    from mctsplan.experiments.results.comparison import require_report
    from mctsplan.saving import require_writable

    for path in reports:
        require_report(path)
    require_writable(reports, results)


def _play(run: "Run") -> bool:
    """Play the run, and return whether Ctrl-C stopped it."""
    try:
        with progress_bar("episodes", run.total) as show:
            run.play(lambda ended, total: show(ended, ""))
    except KeyboardInterrupt:
        return True
    return False


def _report(
    comparison: "Comparison",
    reports: list[Path],
    baseline: str | None,
    measure: str,
    json: bool,
    out: TextIO,
) -> None:
    from mctsplan.experiments.results.comparison import render
    from mctsplan.saving import save

    if json:
        summary = comparison.summary(baseline=baseline, measure=measure)
        about = {"settings": comparison.settings, "libraries": comparison.libraries}
        print(as_json({"summary": summary, "episodes": comparison.episodes} | about), file=out)
    elif comparison.episodes:
        print(comparison.table(baseline=baseline, measure=measure), file=out)
    save({path: render(comparison, path, baseline, measure) for path in reports})
