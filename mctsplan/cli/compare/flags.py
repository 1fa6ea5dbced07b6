"""The flags of `compare`, as the arguments of `mctsplan.compare`."""

import os
import re
from itertools import product
from typing import Any

from mctsplan.cli.common.options import keywords_of
from mctsplan.errors import SettingError

_GUIDED = ("puct", "gumbel")


def names_results(target: str) -> bool:
    name = target.lower()
    return name.endswith(".jsonl") or (os.path.isfile(target) and not name.endswith((".toml", ".py")))


def envs_of(targets: list[str], env_args: list[str] | None) -> Any:
    for target in targets:
        if target.lower().endswith(".toml") or names_results(target):
            if len(targets) > 1 or env_args:
                raise SettingError(
                    f"{target} names its own environments, so it takes no others and no --env-arg. "
                    "To keep results in a file, write --output FILE."
                )
            return target
    args = keywords_of(env_args)
    return [{"id": one, "args": args} for one in targets]


def contenders_of(
    algorithms: list[str], policies: list[str], evaluator: str | None, normalizer: str | None = None
) -> list[Any] | None:
    """The policies come first, so that one is the baseline."""
    planners = [_labelled("algorithm", text) for text in algorithms]
    if evaluator is not None:
        guided = [
            entry for entry in planners if entry["algorithm"].partition(":")[0].strip().lower() in _GUIDED
        ]
        for entry in guided:
            entry["evaluator"] = evaluator
        planners += [] if guided else [{"evaluator": evaluator}]
    entries: list[dict[str, Any]] = [*(_labelled("policy", text) for text in policies), *planners]
    if normalizer is not None:
        _add_normalizer(entries, False if normalizer.lower() == "false" else normalizer)
    return entries or None


def _add_normalizer(entries: list[dict[str, Any]], normalizer: str | bool) -> None:
    """Add the normalizer to the entries that name a model's file, as opposed to a function."""
    named = [(entry, entry.get("policy", entry.get("evaluator"))) for entry in entries]
    models = [entry for entry, text in named if text and not re.search(r":\w+$", text)]
    if not models:
        raise SettingError("--normalizer goes with a model. Name its .zip with --policy or --evaluator.")
    for entry in models:
        entry["normalizer"] = normalizer


def budgets_of(**flags: list[str] | None) -> list[dict[str, float]] | None:
    """A budget for each combination, with a limit from each flag."""
    limits = {
        name: [_number(name, text, word) for text in texts for word in text.split(",")]
        for name, texts in flags.items()
        if texts
    }
    return [dict(zip(limits, row, strict=True)) for row in product(*limits.values())] if limits else None


def _labelled(key: str, text: str) -> dict[str, str]:
    """Split off `LABEL=`. An `=` in an algorithm's options, or in a folder such as `lr=0.1/`, is no label."""
    label, equals, rest = text.partition("=")
    if key == "policy":
        is_path = "/" in label or os.path.exists(text.partition("/")[0])
    else:
        is_path = os.path.isfile(text.partition(":")[0])
    if not equals or ":" in label or is_path:
        return {key: text}
    return {"label": label.strip(), key: rest.strip()}


def _number(name: str, text: str, word: str) -> float:
    try:
        if word[:1] != "0" or word[1:2] == ".":  # `1,050` is not 1 and 50
            return float(word)
    except ValueError:
        pass
    raise SettingError(
        f"--{name} {text} is not valid. Give numbers above 0, with commas between them only: 100,1000,1e4."
    )
