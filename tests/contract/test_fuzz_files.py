"""A damaged file gives a result or a message: never another exception, a crash or a hang."""

import csv
import gzip
import io
import re
import zipfile
from functools import cache, partial
from pathlib import Path

import pytest
from fuzzing import NUMBERS, damaged, encoded, linux, require_sound, scrambled

from files.file_samples import SAMPLES
from mctsplan import Budget, Comparison, SettingError, compare
from mctsplan.experiments.study import configure
from mctsplan_envs import read
from sheets.sheet_helpers import workbook

pytestmark = linux

ROOT = Path(__file__).parents[2]
SHEETS = [
    *(path.read_text("utf-8") for path in sorted((ROOT / "examples" / "data").glob("*.csv"))),
    *re.findall(r"```csv\n(.*?)```", (ROOT / "docs" / "spreadsheets.md").read_text("utf-8"), re.DOTALL),
    "Job;Step;Machine;Hours;Release;Due;Weight\nA;1;Saw;1,5;0;8:30;2\nA;2;Mill;2;;;\n",
    ",A,B,C,demand,latest,capacity\nA,0,5,7,0,,4\nB,4,0,3,2,20,\nC,8,2,0,3,30,\n",
    "x,y,window,service,vehicles,speed\n0,0,0-99,0,2,1\n3,4,10-20,2,,\n",
    "Town;Lng;Lat\nA;13,405;52,520\nB;70°30'W;33.5° S\n",
]
CELLS = [
    "25:61",
    "99999999999:00",
    "0:00",
    "9 pm",
    "31/02/2025",
    "0001-01-01",
    "9999-12-31 23:59",
    "1.000,5",
    "#N/A",
]
CELLS += [
    "1h 30min",
    "3 days",
    "Total",
    "Depot",
    "Job",
    "Machine",
    "Quantity",
    "Due",
    "91°N",
    "A/B",
    "5%",
    "1/0",
]
OPTIONS = {
    "instance": [0, 1, -1, 10**30, "", "x", "²"],
    "objective": ["tardiness", "makespan", "", 3],
    "capacity": [9, 0, -1, 1e-320, 1e308, float("nan"), float("inf"), 10**400],
    "vehicles": [1, 0, -1, 2**31, 10**30],
    "depot": [0, 1, -1, 10**30, "", "B", "²", "9" * 5000],
    "speed": [30, 0, -1, 1e-320, 1e308, float("nan"), float("inf")],
    "decimal": [",", ".", "", "x"],
    "game": ["samegame", "clickomania", "bubble-breaker", ""],
}
STUDY = """episodes = 2
seed = 1
discount = 0.5
output = "results.jsonl"
budgets = [{ simulations = 10 }, { steps = 20, seconds = 1.5 }]
envs = ["CartPole-v1", { id = "FrozenLake-v1", args = { map_name = "8x8" }, label = "lake", max_steps = 5 }]
contenders = ["random", { algorithm = "uct:exploration=2", envs = ["lake"], memory = 99999, label = "u" }]
"""
VALUES = ["[]", "{}", "[[]]", '""', '"x"', "true", '"\\u0000"', '"~x/y"', '"a.py:f"', '"a:b"', "[1]", "1e308"]
VALUES += ["[" * 200 + "]" * 200, "[" * 3000 + "]" * 3000]


def read_bytes(rng, path, data):
    path.write_bytes(data)
    names = rng.sample(sorted(OPTIONS), rng.choice([0, 0, 0, 0, 1]))
    model = read(path, **{name: rng.choice(OPTIONS[name]) for name in names})
    assert model.summary
    return model


def benchmark_file(path, rng):
    data = encoded(rng, damaged(rng, rng.choice(list(SAMPLES.values()))))
    return read_bytes(
        rng, path, scrambled(rng, gzip.compress(data, mtime=0)) if rng.random() < 0.05 else data
    )


def text_sheet(path, rng):
    return read_bytes(rng, path, encoded(rng, damaged(rng, rng.choice(SHEETS), CELLS)))


@cache
def parts_of_workbook(sheet):
    rows = csv.reader(io.StringIO(sheet))
    rows = [[float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell for cell in row] for row in rows]

    def edit(page):
        page["C2"].number_format, page["C3"].number_format, page["B3"].number_format = (
            "[h]:mm",
            "00.0",
            "d/m/yy",
        )
        page.merge_cells("A2:A3")
        page["K2"] = "=C2"

    with zipfile.ZipFile(io.BytesIO(workbook(edit=edit if len(rows) % 2 else None, Plan=rows))) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist() if "Props" not in name}


def xlsx_sheet(path, rng):
    parts, stream = dict(parts_of_workbook(rng.choice(SHEETS[:4]))), io.BytesIO()
    name = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 20])
    if (kind := rng.random()) < 0.6:
        spots = list(re.finditer(r'(?<=[">A-Z])[\d.]+(?=["<:])', parts[name]))
        for spot in sorted(rng.sample(spots, min(2, len(spots))), key=lambda spot: -spot.start()):
            parts[name] = parts[name][: spot.start()] + rng.choice(NUMBERS) + parts[name][spot.end() :]
    elif kind < 0.8:
        parts[name] = damaged(rng, parts[name], ["<a>" * 3000, "XFD", "ZZZ1"])
    elif kind < 0.9:
        del parts[name]
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return read_bytes(rng, path, stream.getvalue() if kind < 0.9 else scrambled(rng, stream.getvalue()))


def with_other_value(rng, text, values):
    """In TOML or JSON: one value is replaced, and the syntax is kept."""
    spot = rng.choice(list(re.finditer(r'(?<=[=:] )("[^"]*"|[-\w.]+|\[[^][]*\]|\{[^{}]*\})', text)))
    return text[: spot.start()] + rng.choice(rng.choice([values, NUMBERS])) + text[spot.end() :]


def study_file(path, rng):
    text = (
        with_other_value(rng, STUDY, [*VALUES, "2025-03-01"]) if rng.random() < 0.7 else damaged(rng, STUDY)
    )
    path.with_suffix(".toml").write_bytes(encoded(rng, text))
    configure({"envs": path.with_suffix(".toml")})


@cache
def results_in(path):
    """With fixed times, so that a seed always does the same damage."""
    compare("CartPole-v1", ["random", "uct"], budgets=Budget(steps=9), episodes=2, max_steps=3, output=path)
    return re.sub(r'(seconds": )[-\d.e]+', r"\g<1>0.5", path.read_text())


def results_file(path, rng):
    text = results_in(path.with_suffix(".jsonl"))
    text = with_other_value(rng, text, [*VALUES, "null", "NaN"]) if rng.random() < 0.8 else damaged(rng, text)
    path.write_bytes(encoded(rng, text))
    Comparison.load(path).table(rng.choice(["text", "markdown", "latex", "csv"]))


@pytest.mark.parametrize(
    ("case", "count"),
    [(benchmark_file, 300), (text_sheet, 200), (xlsx_sheet, 30), (study_file, 150), (results_file, 100)],
)
def test_fuzz(tmp_path, case, count):
    if case is results_file:
        results_in(tmp_path / "input.jsonl")  # it may compile, which the cap on time would not allow
    require_sound(partial(case, tmp_path / "input"), count)


def test_rows_beyond_the_last_are_not_dropped_in_silence(tmp_path):
    parts = parts_of_workbook("x,y\n0,0\n3,4\n6,8\n")

    def read_with_last_row(number):
        with zipfile.ZipFile(tmp_path / "plan.xlsx", "w") as archive:
            for name, text in parts.items():
                archive.writestr(name, re.sub(r'( r="[AB]?)4"', rf'\g<1>{number}"', text))
        return read(tmp_path / "plan.xlsx")

    assert len(read_with_last_row(5_000).matrix) == 3
    with pytest.raises(SettingError, match="damaged"):
        read_with_last_row(2**31)


@pytest.mark.parametrize(
    ("value", "message"),
    [("9" * 5000, "digits"), ("[" * 3000, "nested"), (str(2**63), "from 1 to")],
    ids=["long", "deep", "large"],
)
def test_a_study_with_an_extreme_count(tmp_path, value, message):
    (tmp_path / "study.toml").write_text(f'envs = "CartPole-v1"\nepisodes = {value}')
    with pytest.raises(SettingError, match=message):
        compare(tmp_path / "study.toml")


def test_results_with_extreme_numbers(tmp_path):
    text, path = results_in(tmp_path / "results.jsonl"), tmp_path / "changed.jsonl"
    path.write_text(text.replace('"return": 3.0', '"return": 1e308', 1))
    assert Comparison.load(path).summary()[0]["mean_high"] == 1e308
    for old, new, message in (
        ('"episodes": 2', f'"episodes": {2**63}', "header is damaged"),
        (r'"simulations": \d+', '"simulations": 1e308', "line 2, is not an episode"),
    ):
        path.write_text(re.sub(old, new, text))
        with pytest.raises(SettingError, match=message):
            Comparison.load(path)
