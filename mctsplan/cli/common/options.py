"""The options that several commands share, and the parsing of their values."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from typer import Argument, CallbackParam, Option

from mctsplan.budget import Budget
from mctsplan.errors import SettingError
from mctsplan.validation import require_count


def count_option(help: str, least: int = 1) -> Any:
    """An option that takes a whole number, `least` or more."""

    def check(parameter: CallbackParam, value: int | None) -> int | None:
        if value is not None:
            require_count(parameter.opts[0], value, least)
        return value

    return Option(metavar="N", help=help, callback=check)


GameName = Annotated[
    str, Argument(metavar="GAME", help="Such as connect-four (see `list`), file.py:Class or module:Class.")
]
AlgorithmText = Annotated[
    str,
    Option(
        "--algorithm",
        metavar="NAME[:OPTIONS]",
        help="Such as uct:exploration=1.4 (see `list`), or file.py:name.",
    ),
]
# Floats, so that 1e6 is accepted. `Budget` refuses a fraction.
Simulations = Annotated[float | None, Option("--simulations", metavar="N", help="Simulations a decision.")]
Steps = Annotated[float | None, Option("--steps", metavar="N", help="Model steps a decision.")]
Seconds = Annotated[float | None, Option("--seconds", metavar="S", help="Seconds a decision.")]
MoveSimulations = Annotated[float | None, Option("--simulations", metavar="N", help="Simulations a move.")]
MoveSteps = Annotated[float | None, Option("--steps", metavar="N", help="Model steps a move.")]
MoveSeconds = Annotated[float | None, Option("--seconds", metavar="S", help="Seconds a move.")]
Seed = Annotated[int, count_option("Where all randomness starts from.", least=0)]
Workers = Annotated[int, count_option("Processes that share the work.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Json = Annotated[bool, Option("--json", help="Write JSON, and nothing else, to standard output.")]
EnvArgs = Annotated[
    list[str] | None,
    Option("--env-arg", metavar="K=V", help="An argument for the constructor. Repeat it for more."),
]

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_READERS: tuple[Callable[[str], Any], ...] = (ast.literal_eval, json.loads)


def budget_of(simulations: Any, steps: Any, seconds: float | None) -> Budget | None:
    if simulations is None and steps is None and seconds is None:
        return None
    return Budget(simulations=simulations, steps=steps, seconds=seconds)


def keywords_of(env_args: list[str] | None) -> dict[str, Any]:
    keywords = {}
    for item in env_args or ():
        name, equals, text = (part.strip() for part in item.partition("="))
        if not equals or not name.isidentifier():
            raise SettingError(f"--env-arg {item!r} is not valid. Write it as name=value, such as size=8.")
        if name in keywords:
            raise SettingError(f"--env-arg gives {name} twice. Give each argument once.")
        keywords[name] = _value(name, text)
    return keywords


def _value(name: str, text: str) -> Any:
    """A Python or JSON literal, or else the text itself."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in _READERS:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return read(text)
    if text.startswith(("[", "{", "(")):
        raise SettingError(
            f"--env-arg {name}={text} is neither Python nor JSON. Close its brackets, and quote it whole so "
            f"""that the shell keeps the quotes inside: '{name}=["a", "b"]'."""
        )
    return text
