"""However a table is saved, it gives the instance that the constructor makes from the same data."""

import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st
from sheet_helpers import facts, read, workbook

from mctsplan_envs import TSP, JobShop, Routing

quick = settings(max_examples=120, deadline=None, derandomize=True, report_multiple_bugs=False)

NAMES = [
    "007",
    "7",
    "Säge",
    "Café Müller",
    "a,b",
    "c;d",
    'the "big" one',
    "two\nlines",
    "#12",
    "1.50",
    "X",
    "Y",
]
names = st.sampled_from(NAMES)
amounts = st.integers(0, 500_000).map(lambda hundredths: hundredths / 100)


@st.composite
def saved(draw, rows, *, keep_columns=False):
    """The rows as some program or person might save them."""
    rows = [list(row) for row in rows]
    if not keep_columns:
        case = draw(st.sampled_from([str.lower, str.upper, str.title]))
        rows[0] = [case(header) for header in rows[0]]
        if draw(st.booleans()):
            rows = [
                [*row, draw(st.sampled_from(["", "rush, 2 off"])) if at else "Notes"]
                for at, row in enumerate(rows)
            ]
        order = draw(st.permutations(range(len(rows[0]))))
        rows = [[row[position] for position in order] for row in rows]
    if draw(st.booleans()):
        gap = draw(st.integers(0, len(rows[0])))
        rows = [[*row[:gap], "", *row[gap:]] for row in rows]
    for _ in range(draw(st.integers(0, 2))):
        rows.insert(
            draw(st.integers(0, len(rows))), draw(st.sampled_from([[], [""] * len(max(rows, key=len))]))
        )
    rows = draw(st.sampled_from([[], [["Plan for week 12"], []], [["Exported", "2030-01-31"]]])) + rows
    if draw(st.integers(0, 5)) == 0:
        return workbook(Plan=[[None if cell == "" else cell for cell in row] for row in rows])
    return draw(as_text(rows))


@st.composite
def as_text(draw, rows):
    separator, mark = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(".,"))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    stream = io.StringIO()
    if draw(st.booleans()):
        stream.write(f"sep={separator}{ending}")
    csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(
        [cell if isinstance(cell, str) else f"{cell:g}".replace(".", mark) for cell in row] for row in rows
    )
    text = stream.getvalue().removesuffix(draw(st.sampled_from(["", ending])))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])))


@quick
@given(st.data(), st.lists(st.tuples(names, names, amounts), min_size=1, max_size=8))
def test_a_shop(data, operations):
    jobs = {}
    for job, machine, duration in operations:
        jobs.setdefault(job, []).append((machine, duration))
    content = data.draw(saved([("job", "machine", "duration"), *operations]))
    assert read(content) == facts(JobShop(jobs))


@quick
@given(st.data(), st.lists(names, min_size=2, max_size=6, unique=True))
def test_stops(data, stops):
    points = [(data.draw(amounts), -data.draw(amounts)) for _ in stops]
    demands = [0, *(data.draw(amounts) for _ in stops[1:])]
    rows = [(name, *point, demand) for name, point, demand in zip(stops, points, demands, strict=True)]
    content = data.draw(saved([("name", "x", "y", "demand"), *rows]))
    # Random numbers may look like degrees, or like a second depot.
    settled = {"columns": {"x": "x", "y": "y"}, "depot": stops[0]}
    assert read(content, capacity=5000, **settled) == facts(
        Routing(points, names=stops, demands=demands, capacity=5000)
    )


@quick
@given(
    st.data(),
    st.lists(names, min_size=3, max_size=6, unique=True),
    st.booleans(),
    st.sampled_from(["", "from/to"]),
)
def test_a_matrix(data, stops, named, corner):
    distances = [[0 if a == b else 1 + data.draw(amounts) for b in stops] for a in stops]
    distances = [[round(distance, 2) for distance in row] for row in distances]
    rows = [[corner, *stops], *([stop, *row] for stop, row in zip(stops, distances, strict=True))]
    content = data.draw(saved(rows if named else distances, keep_columns=True))
    assert read(content) == facts(TSP(distances=distances, names=stops if named else None))
