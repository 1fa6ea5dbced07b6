"""Every column and visible sheet is read, listed as ignored, or refused with the flags that settle it."""

import datetime as dt
import shlex

import pytest
from openpyxl.styles import Font
from sheet_helpers import beside, model_of, read, workbook

from mctsplan import SettingError

SHOP = "job,machine,duration\nFrame,Saw,3\nFrame,Drill,4\nShaft,Lathe,5\n"
NUMBERED = "job,machine no,duration\n1,1,3\n2,2,4\n3,3,5\n"
STOPS = "name,x,y\nDepot,0,0\nBakery,3,4\nDeli,6,0\n"
OPERATIONS = [["job", "machine", "duration"], ["Frame", "Saw", 3], ["Shaft", "Lathe", 5], ["Pin", "Saw", 1]]


def with_column(text, column):
    return beside(text, *(f'"{cell}"' for cell in column.split("|")))


def refusal(content, **options):
    with pytest.raises(SettingError) as caught:
        read(content, **options)
    return str(caught.value)


def to_ignore(message):
    """As a shell reads the flags."""
    words = shlex.split(message.partition("no part, pass: ")[2].splitlines()[0])
    assert set(words[::2]) == {"--ignore"}
    return words[1::2]


@pytest.mark.parametrize("clean", [SHOP, STOPS])
@pytest.mark.parametrize(
    "column",
    [
        "Qty|200|200|10",
        "Stückzahl|1|2|3",
        "Qty|12345|23456|34567",
        "No. of pallets|1|4|2",
        "Sales qty|5|6|7",
        "Charge (min)|5|6|7",
        "Batch|200|200|50",
        "Notes||15|",
        "Wait|10 min|2 h|",
        "Goods|3 pallets|1 box|2 pallets",
        "Yield|90%|95%|100%",
        "Ship|2030-01-31||2030-02-01",
        "Ship|31.1.30|1/2/2030|",
        "Ship|31 Jan|Feb 2|",
        "Ship|20300131|20300201|20300131",
        "Ship|47514|47515|47516",
        "When|Mon|Tue, Thu|Friday only",
        "Slot code|08:00-10:00||9:00-11:00",
        "Slot|8-12|13-17|",
        "Slot|AM|PM|AM",
        "Remark||before 10am|",
        "Chilled|yes|no|no",
        "Rush||x|",
        "Active|TRUE|FALSE|TRUE",
        "Stage|planned|done|planned",
        "Status|hotovo|čeká|čeká",
        "Type|drop|drop|pickup",
        "Spěchá|ano|ne|ne",
        "Срочно|Да|Нет|Нет",
        "Valmis|kyllä|ei|",
        "Etap|nowe|zakończone|nowe",
        "Auftragsstatus|20-A|90-Z|20-A",
        "Wann|vormittags|Montag und Freitag|",
        "Number|200|200|10",
        "Alt machine|Laser||",
        "Cost's $ `unit`|h|min|h",
    ],
)
def test_a_column_that_could_change_the_problem_is_refused(clean, column):
    text, header = with_column(clean, column), column.partition("|")[0]
    assert to_ignore(refusal(text)) == [header]
    assert read(text, ignore=[header.upper()]) == read(clean)
    assert model_of(text, ignore=[header]).ignored == (header,)


@pytest.mark.parametrize(
    ("clean", "column"),
    [
        (SHOP, "Needs|||Frame"),
        (SHOP, "Needs|||frame; Casting"),
        (SHOP, "Notes|||after Frame"),
        (SHOP, "Link|||Frame-20"),
        (SHOP, "Backup|Lathe||Saw or Drill"),
        (NUMBERED, "Parent ID||1|1"),
        (NUMBERED, "Other machine no|2|3|1"),
        (STOPS, "Deliver to||Deli|"),
        (STOPS, "Depot||Deli|Bakery"),
        (beside(SHOP, "Step ID", "T1", "T2", "T3"), "Waits for|||T2"),
    ],
)
def test_references_to_other_rows_are_refused(clean, column):
    message = refusal(with_column(clean, column))
    assert "references" in message
    assert to_ignore(message) == [column.partition("|")[0]]


@pytest.mark.parametrize("clean", [SHOP, NUMBERED, STOPS])
@pytest.mark.parametrize(
    "column",
    [
        "Notes|Ring twice||Gate code 1234, dog in the yard",
        "Description|Saw to length|M8 x 20|Turn 2 faces",
        "Street|12 High St|3 Mill Lane|7 May Road",
        "Kontakt|0113 496 0000|+44 113 4960001|(555) 010-4477",
        "Phone|5550104477|555-0104|5550100",
        "Post|LS1 4AP|1012 AB|00-950",
        "Leitzahl|10115|80331|01067",
        "ZIP|4000|8001|12",
        "Customer ID|2|3|1",
        "Ticket|1041|1042|1043",
        "Drawing|10-20-300|10-20-301|4",
        "Price|12.50|8|3",
        "Order value (EUR)|1200|80|3",
        "Amount (£)|12|80|3",
        "Cost per hour|40|55|60",
        "Paid|£12.50|$8|3 €",
        "Country|NO|NO|NO",
        "Size|S|M|L",
        "Urgency|high|low|low",
        "Status|open|planned|open",
        "Sales person|Bob|Ann|Bob",
        "Plant|1000|1000|1000",
        "State|NE|NE|NE",
        "Statut|ouvert|planifié|ouvert",
    ],
)
def test_a_descriptive_column_is_listed_as_ignored(clean, column):
    text = with_column(clean, column)
    assert read(text) == read(clean)
    assert model_of(text).ignored == (column.partition("|")[0],)


@pytest.mark.parametrize(
    ("clean", "column"),
    [
        (SHOP, "Operator|Ann|Bob|ann"),
        (SHOP, "Tool no|17||17"),
        (SHOP, "Werkzeugnr|W1|W2|W2"),
        (STOPS, "Van||Red|Blue"),
        (STOPS, "Assigned driver|||Tom"),
        (STOPS, "Vehicle type||Sprinter|Tail lift"),
    ],
)
def test_shared_people_tools_and_vehicles_are_refused(clean, column):
    text, header = with_column(clean, column), column.partition("|")[0]
    assert to_ignore(refusal(text)) == [header]
    assert read(text, ignore=[header]) == read(clean)


@pytest.mark.parametrize(
    ("clean", "column"),
    [
        (SHOP, "Operator|Ann|Ann|Bob"),
        (SHOP.replace("Lathe", "Saw"), "Operator|Ann|Bob|Ann"),
        (STOPS, "Driver||Tom|Tom"),
    ],
)
def test_people_who_constrain_nothing_pass(clean, column):
    assert read(with_column(clean, column)) == read(clean)


def test_a_setting_beside_the_header():
    text = beside(SHOP, ",Batch size,200", ",,", ",,", ",,")
    assert model_of(text, ignore=to_ignore(refusal(text))).ignored == ("200",)
    assert read(beside(SHOP, "Day,1,2,3", ",,,", ",,,", ",,,")) == read(SHOP)


def test_no_flag_is_offered_that_would_not_help():
    assert "--column job" not in refusal(with_column(SHOP, "Lot|20 pcs|20 pcs|5 pcs"))


def test_all_missing_columns_get_their_flags():
    assert "--column job=HEADER --column machine=HEADER" in refusal("Zakázka,Stroj,duration\nA,Saw,3\n")


@pytest.mark.parametrize(
    "header", ["Auftragsnummer,Arbeitsplatz,Dauer", "OF,Poste,Durée", "Orden,Centro de trabajo,Duración"]
)
def test_headers_of_planning_systems(header):
    assert read(SHOP.replace("job,machine,duration", header)) == read(SHOP)


def test_cells_that_are_struck_through_are_mentioned():
    def edit(sheet):
        sheet["A3"].font = Font(strike=True)

    remark = "row 3: cells that are struck through, as here, count too"
    assert remark in model_of(workbook(Plan=OPERATIONS, edit=edit)).assumed
    assert remark not in model_of(workbook(Plan=OPERATIONS)).assumed


def test_an_open_shop_assumes_no_order():
    assert model_of(SHOP).assumed == ("a job's operations run in the order of their rows",)
    assert model_of(SHOP, shop="open").assumed == ()


def test_tardiness_is_offered_only_where_it_applies():
    text = "job,machine,duration,due\nA,Saw,3,4\nB,Saw,2,4\n"
    assert "--objective tardiness" in model_of(text).assumed[-1]
    assert model_of(text, shop="flow").assumed[-1] == "the makespan is minimised, whatever the due dates"


def test_a_count_of_the_rows_passes():
    assert read(",job,machine,duration\n0,Frame,Saw,3\n1,Frame,Drill,4\n2,Shaft,Lathe,5\n") == read(SHOP)
    assert read(beside(SHOP, "Pos", 10, 20, 10)) == read(SHOP)


def test_dates_in_the_first_column_are_no_names():
    assert to_ignore(refusal("Visit,x,y\n2030-01-01,0,0\n2030-01-02,3,4\n")) == ["Visit"]


def test_settings_above_the_header():
    assert read("Plan for week 12\nPrinted,2030-01-31\nVersion: 3\n" + SHOP) == read(SHOP)
    text = "Batch size,200\n\n" + SHOP
    assert to_ignore(refusal(text)) == ["line 1"]
    assert read(text, ignore=["line 1"]) == read(SHOP)
    assert read("Capacity 9\n" + beside(STOPS, "demand", 0, 1, 2), capacity=9)["capacity"] == 9


def test_one_message_lists_every_column_and_sheet():
    book = workbook(
        Plan=[
            ["job", "machine", "duration", "Qty", "Set up", None, "Notes"],
            ["A", "Saw", 3, 20, 5, 7, "blue"],
        ],
        Help=[["Fill in the plan, and send it to the office."]],
        Shifts=[["Day", "From", "To"], ["Mon", dt.time(7), dt.time(15)]],
    )
    names = to_ignore(refusal(book))
    assert names == ["Qty", "Set up", "column 6", "Shifts"]
    model = model_of(book, ignore=names)
    assert set(model.ignored) == {*names, "Notes", "Help"}
    assert model.solution([0]).as_dict()["ignored"] == list(model.ignored)


@pytest.mark.parametrize(
    "rows",
    [
        [["Machine", "From", "To"], ["Saw", 0, 16]],
        [["Shifts a day", 2]],
        [["Setting", "Entry"], ["Firm", "Acme"], ["Planner", "Sam"], ["Crew", 3]],
        [["Week 1", 40], ["Week 2", 32]],
        [["Holidays"], [dt.date(2030, 1, 1)], [dt.date(2030, 5, 1)]],
        [["Saw", "kaputt"]],
        [["Machine", "Operator"], ["Saw", "Tom"], ["Lathe", "Tom"]],
        [["Job", "Reason"], ["Shaft", "withdrawn"]],
        [["First", "Then"], ["Frame", "Shaft"], ["Shaft", "Pin"], ["Pin", None]],
        [["Machine", "Usable"], ["Saw", "yes"], ["Lathe", "no"]],
        [["Changeovers"], [None, "Frame", "Shaft"], ["Frame", 0, 5], ["Shaft", 7, 0]],
    ],
)
def test_a_sheet_that_could_change_the_problem_is_refused(rows):
    book = workbook(Plan=OPERATIONS, Other=rows)
    assert to_ignore(refusal(book)) == to_ignore(refusal(book, instance="Plan")) == ["Other"]


@pytest.mark.parametrize(
    "rows",
    [
        [["Week 12 plan"], ["Ask Sam if anything is unclear."]],
        [["Machine", "Maker", "Cost (€/h)"], ["Saw", "Acme", 40], ["Lathe", "Brill", 55]],
        [["Machine", "Operator"], ["Saw", "Tom"], ["Lathe", "Sue"]],
        [["Exported on 2030-01-31"], ["Version", 3]],
        [["Contacts"], ["Name", "Phone", "Postcode"], ["Sam", "0113 496 0000", 10115]],
    ],
)
def test_a_descriptive_sheet_is_listed_as_ignored(rows):
    assert model_of(workbook(Plan=OPERATIONS, Other=rows)).ignored == ("Other",)


def test_a_hidden_sheet_is_listed_as_ignored():
    def edit(sheet):
        sheet.sheet_state = "hidden"

    assert model_of(workbook(Old=[["Qty"], [5]], Plan=OPERATIONS, edit=edit)).ignored == ("Old",)


def test_roads_beside_stops_are_not_taken_for_another_problem():
    book = workbook(
        Stops=[["name", "x", "y"], ["Depot", 0, 0], ["A", 3, 4]],
        Roads=[["km", "Depot", "A"], ["Depot", 0, 9], ["A", 8, 0]],
    )
    assert to_ignore(refusal(book)) == to_ignore(refusal(book, instance="Stops")) == ["Roads"]
    assert read(book, ignore=["Stops"])["distances"] == [[0, 9], [8, 0]]


def test_columns_are_given_their_roles():
    text = SHOP.replace("job,machine,duration", "Zakázka,Stroj,Doba (min)")
    assert read(text, columns={"job": "zakázka", "machine": "column 2", "duration": "Doba (min)"}) == read(
        SHOP
    )
    rivals = beside(SHOP, "Actual", 6, 7, 8)
    assert to_ignore(refusal(rivals, columns={"duration": "Actual"})) == ["duration"]
    assert read(rivals, columns={"duration": "Actual"}, ignore=["duration"])["jobs"]["Shaft"] == [
        {"Lathe": 8}
    ]


def test_columns_beside_a_matrix_take_the_flags():
    text = ",A,B,C,Crates\nA,0,5,7,0\nB,4,0,3,2\nC,8,2,0,3\n"
    assert read(text, columns={"demand": "Crates"}, capacity=4)["demands"] == [0, 2, 3]
    assert model_of(text, ignore=["Crates"]).ignored == ("Crates",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["Qtty"]}, "--ignore Qtty names no column or sheet"),
        ({"columns": {"due": "Qtty"}}, "--column due=Qtty names no column"),
        ({"columns": {"colour": "Qty"}}, "names no role"),
        ({"columns": {"due": "Qty"}, "ignore": ["Qty"]}, "contradicts"),
        ({"columns": {"due": "Qty", "release": "Qty"}}, "contradicts"),
        ({"ignore": ["duration"]}, "no column for duration"),
    ],
)
def test_a_mistaken_flag_is_refused(options, message):
    assert message in refusal(beside(SHOP, "Qty", 4, 4, 6), **options)
