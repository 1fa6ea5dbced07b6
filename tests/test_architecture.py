"""Imports run one way, and the cheap ones stay cheap."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import mctsplan
import mctsplan_envs
from mctsplan.validation import require_count
from mctsplan_envs.common.settings import whole_number

FLOORS = [
    {"errors", "notices", "validation", "budget", "clock", "result", "saving", "loading", "tables"}
    | {"interrupts", "threads", "side_effects"},
    {"native", "workers"},
    {"model"},
    {"search", "adapters", "plots"},
    {"algorithms", "beliefs"},
    {"planner", "solver"},
    {"check", "experiments", "together"},
    {"cli", "__main__"},
]
TOOLKIT, DOMAINS = (Path(package.__file__).parent for package in (mctsplan, mctsplan_envs))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def floor(part):
    return next(height for height, parts in enumerate(FLOORS) if part in parts)


def test_the_toolkit_imports_only_downwards():
    for path in set(TOOLKIT.rglob("*.py")) - {TOOLKIT / "__init__.py"}:
        own = path.relative_to(TOOLKIT).parts[0].removesuffix(".py")
        for name in imports(path):
            package, part, *_ = *name.split("."), None
            assert package != "mctsplan_envs" or own == "cli", f"{path} imports {name}"
            if package == "mctsplan" and part != own and own not in ("cli", "__main__"):
                assert floor(part) < floor(own) or floor(own) == 0, f"{path} imports {name}"


def test_the_domains_use_only_public_names():
    used = {name for path in DOMAINS.rglob("*.py") for name in imports(path) if name.startswith("mctsplan.")}
    assert used
    assert used <= {f"mctsplan.{name}" for name in mctsplan.__all__}


@pytest.mark.parametrize("given", [(0, 1), (True, 0), (2.0, 1), ("2", 1), (None, 1, 9), (10, 1, 9)])
def test_the_domains_refuse_a_count_in_the_toolkits_words(given):
    with pytest.raises(mctsplan.SettingError) as ours:
        require_count("size", *given)
    with pytest.raises(mctsplan.SettingError) as theirs:
        whole_number("size", *given)
    assert str(ours.value) == str(theirs.value)


def test_every_public_name_loads():
    assert all(getattr(mctsplan, name).__doc__ for name in mctsplan.__all__)


@pytest.mark.parametrize("module", ["mctsplan", "mctsplan_envs", "mctsplan.cli", "mctsplan.workers"])
def test_importing_loads_neither_numba_nor_matplotlib(module):
    code = f"import sys, {module}; sys.exit('numba' in sys.modules or 'matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
