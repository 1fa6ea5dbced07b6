"""Seeded damage to valid input, and a child process in which a crash or a hang is only a finding.

A case is a function of a `random.Random`. For a long campaign, multiply the number of cases:
`MCTSPLAN_FUZZ=100 pytest tests/contract -k fuzz`.
"""

import json
import logging
import os
import random
import re
import signal
import tempfile
import traceback
import warnings
from pathlib import Path

import pytest

from mctsplan import MctsplanError

linux = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs fork and a cap on memory")

CPU_SECONDS, SPARE_BYTES = 5, 2**30
NUMBERS = [
    *("0", "1", "2", "3", "7", "-1", "-0", "0.5", "1.5", "63", "64", "1000", "65536", "1000000000"),
    *(str(2**power + offset) for power in (31, 63, 64) for offset in (-1, 0)),
    *("1e-320", "1e-9", "1e15", "1e18", "1e308", "-1e308", "1e400", "nan", "inf", "-inf", "9" * 400),
    "9" * 5000,
]
JUNK = [*"\0\n\r\t ,;:=+-#\"'()[]{}/*.²٣ßİ\ufeff\u2028", "", "x" * 3000, " " * 3000, "[" * 3000, "1," * 1500]


def damaged(rng, text, words=()):
    """The text with a few of its words, or of its lines, replaced, repeated, lost or cut off."""
    parts = re.findall(r"[^\W_]+(?:\.\d+)?|.", text, re.DOTALL) or [""]
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        at, kind = rng.randrange(len(parts)), rng.random()
        numbers = [place for place, part in enumerate(parts) if part[:1].isdigit()]
        if kind < 0.4 and numbers:
            parts[rng.choice(numbers)] = rng.choice([*NUMBERS, *words])
        elif kind < 0.7:
            parts[at : at + rng.randrange(2)] = [
                rng.choice(rng.choice([JUNK, NUMBERS, words or JUNK, parts]))
            ]
        elif kind < 0.8:
            parts[at : at + rng.choice([1, 2, 8, len(parts)])] = [""]
        elif kind < 0.87:
            old, new = parts[at], rng.choice([*NUMBERS[:-1], *words, ""])
            parts = [new if part == old else part for part in parts]
        else:
            lines = "".join(parts).splitlines(keepends=True) or [""]
            at = rng.randrange(len(lines))
            lines[at : at + 1] = [rng.choice(lines)] * rng.randrange(3)
            parts = re.findall(r"[^\W_]+(?:\.\d+)?|.", "".join(lines), re.DOTALL) or [""]
    return "".join(parts)


def scrambled(rng, data):
    """The bytes with a few replaced, lost or cut off."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([1, 1, 4, len(data)])] = rng.choice([b"", b"\0", b"\xff", rng.randbytes(4)])
    return bytes(data)


def encoded(rng, text):
    data = text.encode(rng.choice(["utf-8"] * 9 + ["utf-16", "utf-16-be", "utf-32", "cp1252"]), "replace")
    return scrambled(rng, data) if rng.random() < 0.1 else data


def require_sound(case, count):
    """Every case ends with a result or an `MctsplanError`, and both occur."""
    outcomes = survey(case, range(count * int(os.environ.get("MCTSPLAN_FUZZ", 1))))
    assert {seed: outcome for seed, outcome in outcomes.items() if outcome not in ("result", "error")} == {}
    assert set(outcomes.values()) == {"result", "error"}


def survey(case, seeds):
    """For each seed: "result", "error", or what went wrong."""
    outcomes = []
    while len(outcomes) < len(seeds):
        with tempfile.TemporaryFile("w+", buffering=1) as log:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # idle threads
                child = os.fork()
            if child == 0:
                _serve(case, seeds[len(outcomes) :], log)
            status = os.waitpid(child, 0)[1]
            log.seek(0)
            outcomes += map(json.loads, log)
        if len(outcomes) < len(seeds):
            code = os.waitstatus_to_exitcode(status)
            outcomes.append("hang" if code == -signal.SIGPROF else f"crash with code {code}")
    return dict(zip(seeds, outcomes, strict=True))


def _serve(case, seeds, log):
    try:
        import resource

        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + SPARE_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        logging.disable()
        warnings.simplefilter("error", RuntimeWarning)
        for seed in seeds:
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            print(json.dumps(_outcome(case, seed)), file=log)
    finally:
        os._exit(0)


def _outcome(case, seed):
    try:
        case(random.Random(seed))
    except MctsplanError:
        return "error"
    except Exception:
        return traceback.format_exc(limit=-4)[:1500]
    return "result"
