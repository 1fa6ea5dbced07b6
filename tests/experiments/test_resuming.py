"""The file of results: torn, damaged, foreign, contended and full."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from compared import Dice, bold, outcomes, timid

from mctsplan import Comparison, MctsplanError, SettingError, compare

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.jsonl"


@pytest.fixture
def run(path):
    return partial(compare, envs=Dice, contenders=[bold, timid], episodes=3, output=path)


def test_a_file_cut_anywhere_resumes_to_the_same_results(run, path):
    expected, whole = outcomes(run()), path.read_bytes()
    ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    for cut in (
        0,
        1,
        20,
        100,
        *(end + shift for end in (ends[0], ends[2], ends[-1]) for shift in (-1, 0, 1, 2)),
    ):
        for zeros in (b"", b"\0" * 9):
            path.write_bytes(whole[:cut] + zeros)
            assert outcomes(run()) == outcomes(Comparison.load(path)) == expected
            assert len([json.loads(line) for line in path.read_bytes().splitlines()]) == 7
            assert path.read_bytes().startswith(whole[: whole.rfind(b"\n", 0, cut) + 1])


@posix
def test_a_killed_command_keeps_what_had_ended(path):
    own = Path(__file__).parent / "compared.py"
    words = ["compare", f"{own}:Dice", "--policy", f"{own}:bold", "--episodes", "5", "--output", path]
    killed = subprocess.run(
        [sys.executable, "-m", "mctsplan", *words], env=os.environ | {"DICE_SIGNAL": "SIGKILL"}
    )
    assert killed.returncode == -signal.SIGKILL
    kept = Comparison.load(path).episodes
    resumed = compare(f"{own}:Dice", f"{own}:bold", episodes=5, output=path)
    assert len(kept) == 3
    assert resumed.episodes[:3] == kept
    assert outcomes(resumed) == outcomes(compare(Dice, bold, episodes=5))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: [*lines[:2], lines[2][:40] + b"\n", *lines[3:]], "line 3, is not an episode"),
        (lambda lines: [*lines, lines[1].replace(b'"seed": 0', b'"seed": 9')], "line 8, is not an episode"),
        (lambda lines: [*lines, lines[1]], "line 8, repeats the episode of line 2"),
        (lambda lines: [lines[0][:80] + b"\n", *lines[1:]], "the header is damaged"),
        (lambda lines: [lines[0].replace(b'"version": 1', b'"version": 2')], "format version 2"),
        (lambda lines: [line.strip() for line in lines], "the header is damaged"),
        (lambda lines: lines[1:], "not a file of results"),
        (lambda lines: [b"my notes"], "not a file of results"),
        (lambda lines: [b'{"cut short": '], "not a file of results"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_untouched(run, path, spoil, message):
    run()
    spoilt = b"".join(spoil(path.read_bytes().splitlines(keepends=True)))
    path.write_bytes(spoilt)
    for action in (run, partial(Comparison.load, path)):
        with pytest.raises(SettingError, match=message):
            action()
    assert path.read_bytes() == spoilt


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed is 0 in the file and 1 now"),
        ({"episodes": 4}, "envs.Dice.episodes is 3 in the file and 4 now"),
        ({"contenders": [bold]}, "contenders.timid is in the file only"),
        ({"contenders": {"bold": timid, "timid": timid}}, "contenders.bold.Dice.policy is 'bold sha256"),
    ],
)
def test_other_settings_are_refused_by_name(run, path, change, message):
    run()
    torn = path.read_bytes()[:-9]
    path.write_bytes(torn)
    with pytest.raises(SettingError, match=message):
        run(**change)
    assert path.read_bytes() == torn


def test_other_versions_are_refused(run, path):
    now = run().libraries[0]["numpy"]
    path.write_bytes(path.read_bytes().replace(f'"numpy": "{now}"'.encode(), b'"numpy": "1.0"')[:-9])
    with pytest.raises(SettingError, match=f"numpy 1.0 to {now}"):
        run()


def test_a_file_that_does_not_record_its_code_is_kept_and_not_resumed(run, path):
    expected = run().episodes
    header, *rest = path.read_text().splitlines()
    without = {key: item for key, item in json.loads(header).items() if key != "code"}
    path.write_text("\n".join([json.dumps(without), *rest]))
    with pytest.raises(SettingError, match="does not record the code"):
        run()
    assert Comparison.load(path).episodes == expected


def test_a_second_run_on_the_file_is_refused_but_it_can_be_read(run, path):
    seen = []

    def meanwhile(ended, total):
        seen.append(len(Comparison.load(path).episodes))
        with pytest.raises(SettingError, match="being written by another run"):
            run()

    run(progress=meanwhile)
    assert seen == list(range(7))


@posix
def test_a_disk_that_takes_no_more_loses_nothing(run, path):
    import resource

    run()
    room, limits = path.stat().st_size - 500, resource.getrlimit(resource.RLIMIT_FSIZE)
    path.unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(MctsplanError, match="The episodes in it are kept"):
            run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert 0 < len(Comparison.load(path).episodes) < 6
    assert outcomes(run()) == outcomes(run(output=None))
