"""Imports run one way, with no circles, and the cheap ones stay cheap."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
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


def module_name(path, package):
    return ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")


def imports(path):
    """Every name that a file imports, also inside a function or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            origin = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (origin + alias.name for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def import_graph(package):
    """For each module of the package in this folder, the others that it imports."""
    paths = {module_name(path, package): path for path in package.rglob("*.py")}
    graph = {}
    for module, path in paths.items():
        parent = module_name(path.with_name("__init__.py"), package)
        names = (resolve_name(name, parent) for name in imports(path))
        graph[module] = {name if name in paths else name.rpartition(".")[0] for name in names} & set(paths)
    return graph


def circles_in(graph):
    """The largest sets of modules in which each imports every other, directly or not."""
    reached = {}
    for start in graph:
        reached[start], waiting = set(), list(graph[start])
        while waiting:
            if (module := waiting.pop()) not in reached[start]:
                reached[start].add(module)
                waiting += graph[module]
    circles = {frozenset(other for other in reached[one] if one in reached[other]) for one in graph}
    return sorted(map(set, filter(None, circles)), key=sorted)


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


def test_no_modules_import_each_other_in_a_circle():
    assert circles_in(import_graph(TOOLKIT) | import_graph(DOMAINS)) == []


@pytest.mark.parametrize(
    "closing",
    [
        "import made_up.a",
        "from made_up import a",
        "from ..a import thing",
        "def late():\n    from made_up.a import thing",
        "if TYPE_CHECKING:\n    from made_up.a import Thing",
    ],
)
def test_a_circle_is_found_however_it_is_closed(tmp_path, closing):
    package = tmp_path / "made_up"
    (package / "b").mkdir(parents=True)
    files = {
        "a": "from made_up.b import thing",
        "b/__init__": "from . import c",
        "b/c": "",
        "d": "import made_up.a",
    }
    for name, text in files.items():
        (package / f"{name}.py").write_text(text)
    assert circles_in(import_graph(package)) == []
    (package / "b/c.py").write_text(closing)
    assert circles_in(import_graph(package)) == [{"made_up.a", "made_up.b", "made_up.b.c"}]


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
