import pytest

ANALYSE = "analyse connect-four --simulations 500 --json"


def test_the_record_of_a_win_in_one(cli):
    record = cli(ANALYSE, "--moves", "121212").record
    assert record.pop("search_seconds") > 0
    assert 0 < record.pop("simulations") <= min(record.pop("steps"), 500)
    assert record.pop("algorithm").startswith("uct")
    assert record == {
        "moves": "121212",
        "move": "1",
        "value": pytest.approx(1),
        "proven": "win",
        "principal_variation": ["1"],
        "seed": 0,
    }


def test_the_second_player_blocks(cli):
    assert cli("analyse tic-tac-toe --simulations 2000 --json --moves", "a1 b2 a2").record["move"] == "a3"


@pytest.mark.parametrize("algorithm", ["auto", "alpha-beta"])
@pytest.mark.parametrize(("stones", "proven", "value"), [(4, "loss", -1), (6, "win", 1)])
def test_a_model_without_notation_is_solved(cli, algorithm, stones, proven, value):
    record = cli(f"analyse cli_games.py:Heap --json --algorithm {algorithm} --env-arg stones={stones}").record
    assert (record["proven"], record["value"]) == (proven, value)
    assert proven == "loss" or record["move"] == "1"


@pytest.mark.parametrize("algorithm", ["auto", "uct", "uct:reuse=false", "alpha-beta"])
def test_a_move_of_several_actions_is_completed_within_the_budget(cli, algorithm):
    record = cli("analyse cli_games:Lock --simulations 400 --json --algorithm", algorithm).record
    assert (record["move"], record["principal_variation"], record["value"]) == ("b c a", ["b c a"], 1)
    assert record["simulations"] == 400 if "uct" in algorithm else record["proven"] == "win"


def test_the_variation_and_the_page_hold_whole_moves(cli):
    record = cli("analyse cli_games:Lock --simulations 6 --algorithm uct --json").record
    assert (record["simulations"], [len(move) for move in record["principal_variation"]]) == (6, [5])
    page = cli("analyse cli_games:Lock --simulations 400").out
    assert "best move b c a, value +1.000 (a proven win)" in page
    assert page.partition("value\n")[2].startswith("b c a ")


@pytest.mark.parametrize(("rolls", "line"), [("2: 90", ["roll2"]), ("90: 2", ["keep90", "roll2"])])
def test_the_variation_stops_at_chance(cli, rolls, line):
    record = cli("analyse cli_games:Highest --simulations 600 --algorithm uct --json --moves", rolls).record
    assert (record["principal_variation"], record["proven"]) == (line, None)


def test_the_start_is_the_default_and_sizes_are_passed_on(cli):
    out = cli("analyse connect-four --simulations 50 --env-arg columns=5").out
    assert "1 2 3 4 5\n" in out
    assert "best move" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("conect-four", "Did you mean 'connect-four'"),
        ("connect-four --moves 48", "8"),
        ("connect-four --moves 1111111", "Move 7: '1' is not a legal move. Choose from: 2, 3"),
        ("connect-four --moves 1212121", "Move 7, '1', ends the game"),
        ("cli_games:Heap --env-arg stones=0", "The game is over"),
        ("cli_games:Heap --moves 3", "'3' is not a legal move. Choose from: 0, 1, 2."),
        ("cli_games:Highest --moves 5", "not a roll for each player"),
        ("cli_games.py", "cli_games.py:Class"),
        ("cli_envs:Counter", "is not a model"),
        ("connect-four --moves 4 --positions a.txt", "cannot be combined"),
        ("connect-four --positions nowhere.txt", "nowhere.txt cannot be read"),
        ("connect-four --positions .", "cannot be read"),
        ("connect-four --env-arg size=3", "columns"),
        ("connect-four --algorithm uct:backup=best", "single player"),
    ],
)
def test_bad_input(cli, words, message):
    assert message in cli(f"analyse {words}").refusal


@pytest.mark.parametrize(
    "content",
    [
        b"4453\n1\n",
        b"\xef\xbb\xbf4453\r\n\r\n1",
        b"4453\r1\r",
        b"# caf\xe9\n  4453  # a remark\n\n1\n",
        b"4453 2\n1 2\n",
        b"4453\t-2\n1\t0\n",
        b'"4453",2\n"1",\n',
        b"4453;+2\n1;2\n",
        b";4453;2;\n;;;\n;1;2;\n",
        *("4453 2\r\n1\r\n".encode(encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_forms_of_a_positions_file(cli, tmp_path, content):
    (tmp_path / "p").write_bytes(content)
    assert [record["moves"] for record in cli(ANALYSE, "--positions", tmp_path / "p").records] == [
        "4453",
        "1",
    ]


@pytest.mark.parametrize(
    ("game", "lines", "positions"),
    [
        ("connect-four", "4, 4, 5 3", "4,4,5"),
        ("connect-four", "4 2", "4"),
        ("connect-four", "4,2|4,4,5", "4,2|4,4,5"),
        ("connect-four", "4,2|445,1", "4|445"),
        ("connect-four", "4 2|4 4 5 3", "4 2|4 4 5 3"),
        ("connect-four", "4 4 5 -2|4 4\t1", "4 4 5|4 4"),
        ("tic-tac-toe", "a1 b2 0|a1;b2;-1", "a1 b2|a1 b2"),
        ("cli_games:Heap", "0 1", "0 1"),
        ("cli_games:Heap", "0 1 2;1|0;1", "0 1 2|0"),
        ("cli_games:Lock", "a a a, b b b 1|c c c", "a a a, b b b|c c c"),
        ("cli_games:Highest", "12: 40|12: 40 1|12 40", "12: 40|12: 40|12 40"),
    ],
)
def test_a_score_is_told_from_the_position(cli, tmp_path, game, lines, positions):
    (tmp_path / "p").write_text(lines.replace("|", "\n"))
    records = cli(f"analyse {game} --simulations 9 --json --positions", tmp_path / "p").records
    assert [record["moves"] for record in records] == positions.split("|")


def test_an_illegal_last_number_is_not_taken_for_a_score(cli, tmp_path):
    (tmp_path / "p").write_text("0 1 7")
    assert "line 1: Move 3: '7'" in cli("analyse cli_games:Heap --positions", tmp_path / "p").refusal


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"44\n\n1111111\n", "p, line 3: Move 7"),
        (b"44\n4x\n", "p, line 2: "),
        (b"44 -1\n4 4 5 3\n", "line 2: '4 4 5 3' does not show which numbers are moves"),
        (b"44,1\n,2\n", "line 2: ',2' starts with an empty cell"),
        (b"# nothing\n", "holds no position"),
        (b"PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_a_bad_file_is_refused_before_any_search(cli, tmp_path, content, message):
    (tmp_path / "p").write_bytes(content)
    assert message in cli(ANALYSE, "--positions", tmp_path / "p").refusal


def test_results_keep_their_order_and_do_not_depend_on_the_workers(cli, tmp_path):
    lines = [f"{a}{b}{c}" for a in "12" for b in "1234567" for c in "1234567"]
    (tmp_path / "p").write_text("\n".join(lines))
    alone, shared = (
        [record | {"search_seconds": 0} for record in outcome.records]
        for outcome in (cli(ANALYSE, "--positions", tmp_path / "p", "--workers", count) for count in (1, 2))
    )
    assert [record["moves"] for record in shared] == lines
    assert alone == shared
