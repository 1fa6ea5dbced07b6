"""What only workbooks have, and files that are no tables."""

import datetime as dt
import io
import zipfile

import pytest
from sheet_helpers import assumed, read, workbook

from mctsplan import SettingError

HEADER = ["job", "machine", "duration"]
SHOP = [HEADER, ["A", "Saw", 3], ["A", "Drill", 1.125]]
SHEET = "xl/worksheets/sheet1.xml"


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def patched(data, *replacements):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[SHEET] = parts[SHEET].replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
    for old, new in replacements:
        assert old in parts[SHEET]
        parts[SHEET] = parts[SHEET].replace(old, new)
    return zipped(parts)


def test_numbers_as_names_are_what_the_sheet_shows():
    def edit(sheet):
        sheet["A2"].number_format, sheet["B2"].number_format = "000", '"M"00'

    assert read(workbook(Plan=[HEADER, [7, 1, 1.125], [7, 2.0, 4]], edit=edit))["jobs"] == {
        "007": [{"M01": 1.125}],
        "7": [{"2": 4}],
    }


def test_formulas_give_their_saved_results():
    unsaved = workbook(Plan=[HEADER, ["A", "Saw", "=2*3"]])
    assert read(patched(unsaved, (b"<v />", b"<v>6</v>")))["jobs"] == {"A": [{"Saw": 6}]}
    with pytest.raises(SettingError, match="row 2: duration is a formula that was saved without its result"):
        read(unsaved)


def test_zeros_in_place_of_every_result_are_not_believed():
    unsaved = workbook(Plan=[HEADER, ["A", "Saw", "=2*3"], ["A", "Drill", "=1+1"]])
    with pytest.raises(SettingError, match="row 2: duration is a formula"):
        read(patched(unsaved, (b"<v />", b"<v>0</v>")))


@pytest.mark.parametrize(
    ("formula", "calculated", "believed"),
    [
        ("=3-3", False, True),
        ("=$C$2*2-6", False, True),
        ("=4*15", False, False),
        ("=C2+1", True, False),
        ("=MAX(C2-9,0)", False, False),
        ("=MAX(C2-9,0)", True, True),
    ],
)
def test_a_saved_zero_is_believed_only_with_a_reason(formula, calculated, believed):
    def edit(sheet):
        sheet.parent.calculation.fullCalcOnLoad = not calculated

    book = patched(workbook(Plan=[*SHOP[:2], ["A", "Drill", formula]], edit=edit), (b"<v />", b"<v>0</v>"))
    if believed:
        assert read(book)["jobs"]["A"] == [{"Saw": 3}, {"Drill": 0}]
    else:
        with pytest.raises(SettingError, match="row 3: duration is a formula"):
            read(book)


def test_units_in_number_formats():
    def shop(*formats, header="duration"):
        def edit(sheet):
            sheet["C2"].number_format, sheet["C3"].number_format = formats

        rows = [["job", "machine", header, "release (min)"], ["A", "Saw", 2, 90], ["A", "Drill", 3]]
        return read(workbook(Plan=rows, edit=edit))

    assert shop('0 "h"', r"0.0\ \h\r\s")["release"] == [1.5]
    assert shop("#,##0.00_);[Red](#,##0.00)", "0")["release"] == [90]
    with pytest.raises(SettingError, match=r'row 3: .* in "min" here and in "h" in row 2'):
        shop('0 "h"', '0 "min"')
    with pytest.raises(SettingError, match="says min, but its cells say h"):
        shop('0 "h"', '0 "h"', header="duration (min)")


def test_time_cells():
    def edit(sheet):
        sheet["C4"].number_format = "h:mm"

    rows = [HEADER, ["A", "M", dt.time(1, 30)], ["A", "M", dt.timedelta(hours=26)], ["A", "M", 1.25]]
    assert read(workbook(Plan=rows, edit=edit))["jobs"]["A"] == [{"M": 90}, {"M": 1560}, {"M": 1800}]


def test_windows_that_begin_at_midnight_of_a_date():
    day = dt.datetime(2030, 1, 31)
    rows = [["x", "y", "opens", "closes"], [0, 0], [3, 4, day, day + dt.timedelta(hours=33)]]
    assert read(workbook(Plan=rows), speed=30)["windows"][1] == [0, 1980]


def test_merged_cells():
    def edit(sheet):
        for cells in ("A1:C1", "A2:A3", "B2:B3", "C2:C3", "A4:A5"):
            sheet.merge_cells(cells)

    rows = [["Week 12"], HEADER, [], ["A", "Saw", 3], [None, "Drill", 1.125]]
    assert read(workbook(Plan=rows, edit=edit)) == read(workbook(Plan=SHOP))


def test_hidden_rows_are_read_and_mentioned():
    def edit(sheet):
        sheet.row_dimensions[3].hidden = True

    assert len(read(workbook(Plan=SHOP, edit=edit))["jobs"]["A"]) == 2
    assert "row 3: hidden rows" in assumed(workbook(Plan=SHOP, edit=edit))


def test_a_wrong_stated_size_loses_no_rows():
    assert read(patched(workbook(Plan=SHOP), (b'ref="A1:C3"', b'ref="A1:C2"'))) == read(workbook(Plan=SHOP))


def test_choosing_a_sheet():
    assert "jobs" in read(workbook(Notes=[["Read me"]], Plan=SHOP))
    both = workbook(Plan=SHOP, Stops=[["x", "y"], [0, 0], [1, "far"]])
    assert read(both, instance="plan") == read(both, instance=1) == read(workbook(Plan=SHOP))
    for instance, message in [
        (None, '"Plan", "Stops".*--instance'),
        (2, 'sheet "Stops", row 3'),
        (3, "names no sheet"),
    ]:
        with pytest.raises(SettingError, match=message):
            read(both, instance=instance)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "old .xls"),
        (lambda: bytes(range(256)) * 4, "neither text nor"),
        (lambda: b"<html><table><tr><td>job", "HTML or XML"),
        (lambda: zipped({"content.xml": ""}), "OpenDocument"),
        (lambda: zipped({"plan.csv": ""}), "zip archive"),
        (lambda: workbook(Plan=[]), "empty"),
        (lambda: workbook(Plan=SHOP)[:-200], "damaged"),
        (lambda: patched(workbook(Plan=SHOP), (b"</sheetData>", b"")), "damaged"),
        (lambda: zipped({SHEET: bytes(101_000_000)}), "unpacks to 101 MB"),
    ],
)
def test_files_that_are_refused(make, message):
    with pytest.raises(SettingError, match=message):
        read(make())
