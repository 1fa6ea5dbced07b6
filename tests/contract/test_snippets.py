"""The manual's Python runs, and its command lines have only flags that exist.

A page's blocks of Python run as one script, less each that has `<!-- fragment -->` on the line before it.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import pytest
import typer

from mctsplan.algorithms.presets import PRESETS
from mctsplan.cli import app

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
OPTIONAL = ("minari", "pettingzoo", "pyspiel", "stable_baselines3", "torch")


def python_of(page):
    return re.findall(r"(?<!<!-- fragment -->\n)```python\n(.*?)```", PAGES[page], re.DOTALL)


def commands_of(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    shell = "\n".join(block for language, block in blocks if language in ("", "sh")).replace("\\\n", "")
    return re.findall(r"^(?:mctsplan|\./run) (?!test)([a-z]+)\b(?!:)(.*)", shell, re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(python_of, PAGES)))
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    code = "\n".join(python_of(page))
    for library in (library for library in OPTIONAL if library in code):
        pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    shutil.copytree(ROOT / "examples" / "data", tmp_path / "examples" / "data")
    Path("page.py").write_text(code, "utf-8")
    plt.switch_backend("agg")
    with mock.patch.dict(PRESETS):  # the contributors' page adds one
        runpy.run_path(str(tmp_path / "page.py"))
    plt.close("all")


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)))
def test_a_pages_commands_parse(page):
    commands = typer.main.get_command(app).commands
    for name, words in commands_of(page):
        commands[name].make_context(name, shlex.split(words, comments=True))


def test_the_tutorial_shows_the_examples_model():
    assert python_of("docs/tutorial.md")[0] in (ROOT / "examples" / "pair.py").read_text("utf-8")
