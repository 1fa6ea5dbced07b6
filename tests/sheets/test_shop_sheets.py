"""Tables of operations, and the numbers in them."""

import math

import pytest
from sheet_helpers import assumed, model_of, read

from mctsplan import SettingError

HEADER = "job,machine,duration\n"
CLEAN = HEADER + "A,Saw,1.5\nA,Drill,3\nB,Drill,2\nB,Saw,4\n"
JOBS = {"A": [{"Saw": 1.5}, {"Drill": 3}], "B": [{"Drill": 2}, {"Saw": 4}]}


def durations(*cells, separator=";", **options):
    rows = [["job", "machine", "duration"], *(["A", "M", cell] for cell in cells)]
    job = read("".join(separator.join(row) + "\n" for row in rows), **options)["jobs"]["A"]
    return [operation["M"] for operation in job]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "   ").replace("duration", "processing time"),
        CLEAN.replace(",", " ").replace("duration", "duration (h)"),
        CLEAN.replace(",", ", ").replace("\n", "\r"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        CLEAN.replace(HEADER, "Work Order,Work Centre,Duration (min)\n"),
        CLEAN.replace(HEADER, "job_id,MachineName,processing_time_h\n"),
        CLEAN.replace(HEADER, "Auftrag,Maschine,Dauer in Minuten\n"),
        CLEAN.replace(HEADER, HEADER + ",,min\n"),
        CLEAN.replace("B,Drill", HEADER + "B,Drill"),
        CLEAN.replace("duration", "duration,note").replace("Saw,4", 'Saw,4,red;"dark'),
        CLEAN + "Total,,10.5\n",
        CLEAN + ",,10.5\n",
        CLEAN.replace("B,Drill", "A Total,,4.5\nB,Drill"),
        CLEAN.replace("B,Drill", "A,Total,4.5\nB,Drill") + "B,Total,6\nall,Total,10.5\n",
        "Due\n" + CLEAN.replace("duration", "time"),
        "project,task,machine,duration\nA,cut,Saw,1.5\nA,bore,Drill,3\nB,bore,Drill,2\nB,cut,Saw,4\n",
        "order,part,machine,duration\nA,pin,Saw,1.5\nA,,Drill,3\nB,pin,Drill,2\nB,pin,Saw,4\n",
        CLEAN + "\nPrinted on Monday\n",
        "# jobs, week 12\n" + CLEAN + "# the end\n",
        HEADER + "A,Saw,1.5\nB,Drill,2\nA,Drill,3\nB,Saw,4\n",
        HEADER + "A,Saw,1.5\n,Drill,3\nB,Drill,2\n,Saw,4\n",
        "job,machine,duration,skill\nA,Saw,1.5,low\n,Drill,3,average\nB,Drill,2,high\n,Saw,4,low\n",
        "note,job,machine,duration\n,A,Saw,1.5\n,,Drill,3\n,B,Drill,2\n,,Saw,4\nTotal,,Saw,5.5\n",
        "|job|machine|duration|\n|---|---|---|\n|A|Saw|1.5|\n|A|Drill|3|\n|B|Drill|2|\n|B|Saw|4|\n",
        "job,step,machine,duration\nA,10,Drill,3\nA,9,Saw,1.5\nB,Op10,Saw,4\nB,Op2,Drill,2\n",
        "job,operation,machine,duration\nA,cut,Saw,1.5\nA,bore,Drill,3\nB,bore,Drill,2\nB,cut,Saw,4\n",
        "job,operation,step,machine,duration\nA,x,2,Drill,3\nA,x,1,Saw,1.5\nB,y,1,Drill,2\nB,y,2,Saw,4\n",
        "job,machine,dur,machine,dur\nA,Saw,1.5,Drill,3\nB,Drill,2,Saw,4\n",
        "Job,Machine 1,Time 1 (h),Machine 2,Time 2 (h),Machine 3,Time 3 (h)\nA,Saw,1.5,Drill,3,,\n"
        "B,Drill,2,-,-,Saw,4\n",
        "op1_time,op1_machine,op2_time,op2_machine,job\n1.5,Saw,3,Drill,A\n2,Drill,4,Saw,B\n",
    ],
)
def test_forms_of_one_shop(text):
    assert read(text)["jobs"] == JOBS


@pytest.mark.parametrize(("job", "duration"), [("Total", "7"), ("# 12", "7"), ("# 12", "0:07")])
def test_a_job_may_be_called_like_a_total_or_a_comment(job, duration):
    text = CLEAN.replace("duration", "minutes") + f"{job},Saw,{duration}\n"
    assert read(text)["jobs"] == JOBS | {job: [{"Saw": 7}]}
    assert f'line 6: "{job}, Saw, {duration}" is data' in assumed(text)


def test_a_job_called_total_does_not_add_itself_up():
    assert read(CLEAN + "Total,Saw,7\nTotal,Drill,7\n")["jobs"]["Total"] == [{"Saw": 7}, {"Drill": 7}]


def test_rows_that_repeat_an_operation_are_alternatives():
    text = "job,operation,machine,duration\nA,1,Saw,3\nA,2,Drill,1\nA,1,Laser,2\n"
    assert read(text)["jobs"] == {"A": [{"Saw": 3, "Laser": 2}, {"Drill": 1}]}


def test_dates_are_converted_to_the_durations_unit():
    text = "job,machine,duration (min),release (h),due,weight\nA,M,5,0.5,2:00,3\nA,N,5,,,3\nB,M,5,,,\n"
    shop = read(text, objective="tardiness")
    assert (shop["release"], shop["due"], shop["weights"]) == ([30, 0], [120, math.inf], [3, 1])
    assert read(text)["objective"] == "makespan"
    assert "--objective tardiness" in assumed(text)


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,5", "0,125", "1234,567"], {}, [1.5, 0.125, 1234.567]),
        (["1.234,5", "1 500", "2.000.000", "1'200"], {}, [1234.5, 1500, 2e6, 1200]),
        (["1,234.5", "1,500"], {}, [1234.5, 1500]),
        (["1,500", "2,25"], {}, [1.5, 2.25]),
        (["1.500", "2,25"], {}, [1500, 2.25]),
        (["1,500"], {"decimal": ","}, [1.5]),
        (["1,500"], {"decimal": "."}, [1500]),
        (["1.125"], {"separator": ","}, [1.125]),
        (["1E+03", ".5", "１２"], {}, [1000, 0.5, 12]),
        (["1:30", "0:00:30", "0"], {}, [90, 0.5, 0]),
    ],
)
def test_numbers(cells, options, values):
    assert durations(*cells, **options) == values


@pytest.mark.parametrize("cells", [["1,500"], ["1.500", "30"], ["1,500", "1,5", "2.5"]])
def test_an_ambiguous_number_is_not_guessed(cells):
    with pytest.raises(SettingError, match=r"line 2: duration .* is ambiguous.*--decimal"):
        durations(*cells)


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (CLEAN + "Total,,10.5\n", "line 6: a row of totals"),
        (CLEAN + 'C,"Lathe, large",1\n', "is one machine"),
        ("job;machine;duration\nA;M;1.500\nA;N;2,5\n", "is 1500"),
    ],
)
def test_what_is_assumed_is_said(text, notice):
    assert notice in assumed(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n,,\n", "begins no table|empty"),
        (HEADER, "line 1: no rows"),
        ("A,Saw,3\nA,Drill,4\n", "line 1: .* begins no table"),
        ("Plan\njob;machine\nA;Saw\n", "line 2: there is no column for duration"),
        ("job,machine\n0,0\n0,0\n1,0\n", "line 1: there is no column for duration"),
        ("job,machine,duration,Duration\nA,M,1,2\n", '--column duration="column 4"'),
        ("job,machine,time,hours\nA,M,1,2\n", "--column duration=hours"),
        (CLEAN + "C,Saw,\n", "line 6: duration is blank"),
        (CLEAN + "C,Saw,-1\n", "line 6: .* negative"),
        (CLEAN + 'C,Saw,"1,5h"\n', 'line 6: duration "1,5h" is not a number'),
        (CLEAN + "C,Saw,nan\n", "line 6: .* not a number"),
        (CLEAN + "C,Saw,1_0\n", "line 6: .* not a number"),
        (CLEAN + "C,Saw,1e999\n", "line 6: .* too large"),
        (CLEAN + "C,Saw,1e20\n", "line 6: The duration"),
        (CLEAN + "C,Saw,1:30\n", "line 2: .* among clock times"),
        (CLEAN + ",Saw,1\n", "line 6: job is blank"),
        (CLEAN + "〃,Saw,1\n", 'line 6: job "〃" is no name'),
        (CLEAN + "C,-,1\n", 'line 6: machine "-" is no name'),
        (CLEAN + "C,N/A,1\n", 'line 6: machine "N/A" is no name'),
        ("job,machine,duration (h:mm)\nA,M,1.30\n", "line 2: .* as h:mm"),
        (CLEAN + "C,#N/A,1\n", "line 6: machine is the spreadsheet error"),
        (CLEAN + "C,Saw,1,5\n", "line 6: the row has 4 cells"),
        ("job,machine,duration,note\nA,M,1,\nA,N,1,5,\n", "line 3: the row has 5 cells"),
        ("job machine duration\nA Saw 1\nBig part Saw 2\n", "line 3: the row has 4 cells"),
        (CLEAN + "C,Sa", "line 6: .* cut off"),
        ("job,machine,duration,due\nA,M,12,5\nB,M,1", "line 3: .* cut off"),
        (CLEAN + 'C,"Saw,1\nD,Saw,1\n', "line 6: a quote"),
        ('job,machine,duration,note\nA,M,1,"\nA,N,2,"\nB,M,3,\n', "line 2: a quote"),
        (HEADER + '"two\nlines",Saw,1\nC,Saw,x\n', "line 4: duration"),
        ("job,op,machine,duration\nA,1,M,1\nA,1,M,2\n", "line 3: .* in line 2 too"),
        ("job,step,machine,duration\nA,cut,M,1\nA,bore,N,2\nA,cut,O,2\n", "line 4: .* Number the operations"),
        ("job,order,machine,duration\nA,2,M,1\nA,1,N,2\n", "--column operation=order"),
        ("product,order,machine,duration\nA,1,M,1\nA,2,N,2\nB,1,N,3\n", "--column job=product"),
        ("job,machine,duration,release\nA,M,1,5\nA,N,1,6\n", "line 3: .* 6 here and 5 in line 2"),
        ("job,machine,duration,release\nA,M,1,2030-01-31\n", '"release" holds dates'),
        ("job,machine,duration,release\nA,M,1,8:00\n", "line 2: .* no known unit"),
        ("job,machine,duration (h),release (days)\nA,M,1,2\n", "working day"),
    ],
)
def test_faults(text, message):
    with pytest.raises(SettingError, match=f"(?s)^plan.csv.*({message})"):
        read(text)


def test_too_many_rows():
    with pytest.raises(SettingError, match="line 50002: the table has more than 50,000 rows"):
        read(HEADER + "A,M,1\n" * 1_000_000)


@pytest.mark.parametrize(
    "option",
    [{"capacity": 5}, {"game": "samegame"}, {"instance": 2}, {"objective": "tardiness"}, {"decimal": ";"}],
)
def test_an_option_that_does_not_apply_is_refused(option):
    with pytest.raises(SettingError, match=f"--{next(iter(option))} "):
        read(CLEAN, **option)


def test_the_answer_keeps_the_sheets_names_for_operations():
    text = "job,op,machine,run (min)\nA,20,Drill,3\nA,10,Saw,1\nB,5,Lathe,2\n"
    header, rows = model_of(text).solution([0, 2, 1]).table()
    assert header[-1] == "label"
    assert [(row[2], row[-1]) for row in rows] == [("Saw", "10"), ("Drill", "20"), ("Lathe", "5")]
