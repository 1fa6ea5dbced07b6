import pytest

ANALYSE = "analyse connect-four --simulations 500 --json"


def test_the_record_of_a_win_in_one(cli):
    record = cli(ANALYSE, "--moves", "121212").record
    assert record.pop("search_seconds") > 0
    assert record == {
        "moves": "121212",
        "move": "1",
        "value": pytest.approx(1),
        "proven": None,
        "principal_variation": ["1"],
        "simulations": 500,
    }


def test_the_second_player_blocks(cli):
    assert cli("analyse tic-tac-toe --simulations 2000 --json --moves", "a1 b2 a2").record["move"] == "a3"


def test_the_start_is_the_default_and_sizes_are_passed_on(cli):
    out = cli("analyse connect-four --simulations 50 --env-arg columns=5").out
    assert "1 2 3 4 5\n" in out
    assert "best move" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("conect-four", "Did you mean 'connect-four'"),
        ("connect-four --moves 48", "8"),
        (
            "connect-four --moves 1111111",
            "Move 7 of '1111111', 1, is not legal. The legal moves there are: 2, 3",
        ),
        ("connect-four --moves 1212121", "Move 7 of '1212121', 1, ends the game"),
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
    ("game", "line", "moves"), [("connect-four", "4, 4, 5 3", "4,4,5"), ("tic-tac-toe", "a1 b2 0", "a1 b2")]
)
def test_separated_moves_before_a_score(cli, tmp_path, game, line, moves):
    (tmp_path / "p").write_text(line)
    assert cli(f"analyse {game} --simulations 9 --json --positions", tmp_path / "p").record["moves"] == moves


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"44\n\n1111111\n", "p, line 3: Move 7"),
        (b"44\n4x\n", "p, line 2: "),
        (b"44\n4 4 5 3\n", "line 2: '4 4 5 3' does not show which numbers are moves"),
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
