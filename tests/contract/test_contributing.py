"""The two additions that the contributors' page shows need no other edit."""

import re
import runpy
from pathlib import Path

import pytest

from mctsplan import Budget, Planner, ProblemError
from mctsplan.algorithms.presets import PRESETS
from mctsplan.cli import run
from mctsplan_envs import Tiger

PAGE = (Path(__file__).parents[2] / "docs" / "contributing.md").read_text("utf-8")


@pytest.fixture
def added(tmp_path):
    script = tmp_path / "rules.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), "utf-8")
    yield runpy.run_path(str(script))
    del PRESETS["grave"]


@pytest.mark.parametrize("stones", [5, 6, 7, 8])
def test_the_domain_is_solved(added, stones):
    result = Planner(added["Nim"](stones=stones), seed=0, fast_lane=False).plan(Budget(simulations=500))
    assert result.proven == ("win" if stones % 4 else "loss")
    assert stones % 4 in (0, result.action + 1)


def test_the_preset_is_listed_parsed_and_refused(added, capsys):
    planner = Planner(added["Nim"](stones=5), "grave:reference=100", seed=0, fast_lane=False)
    result = planner.plan(Budget(simulations=300))
    assert (result.action, "rave.reference=100" in result.algorithm) == (0, True)
    with pytest.raises(SystemExit):
        run(["list"])
    assert "reference=50" in capsys.readouterr().out
    with pytest.raises(ProblemError, match="fully observed"):
        Planner(Tiger(), "grave", fast_lane=False)
