import io
import shutil
from pathlib import Path

import pytest

from mctsplan.cli.match.players import SearchPlayer

HUMAN = "match cli_games:Heap human alpha-beta --env-arg stones=5"


@pytest.fixture
def typed(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


def test_between_perfect_players_the_first_seat_wins(cli):
    record = cli("match cli_games:Heap alpha-beta auto --games 3 --env-arg stones=5 --json").record
    assert (record["wins"], record["draws"], record["losses"], record["score"]) == (2, 0, 1, 2 / 3)
    games = [(game["game"], game["seat"], game["result"], game["moves"][0]) for game in record["records"]]
    assert games == [(0, 0, "win", "0"), (1, 1, "loss", "0"), (2, 0, "win", "0")]
    assert [(side["algorithm"], side["move_count"]) for side in record["sides"]] == [
        ("alpha-beta", 5),
        ("auto", 4),
    ]


def test_a_clean_sweep_has_no_finite_elo(cli):
    words = "match connect-four auto random --games 4 --simulations 2000"
    record = cli(words, "--json").record
    assert (record["wins"], record["elo"], record["elo_high"]) == (4, None, None)
    assert [record["score_low"], record["score_high"]] == pytest.approx([0.5101, 1], abs=1e-4)
    assert [side["steps"] > side["simulations"] > 0 for side in record["sides"]] == [True, False]
    assert "+inf (95% interval: +7 to +inf)" in cli(words).out


@pytest.mark.parametrize(
    ("game", "joint"), [("connect-four", ""), ("tic-tac-toe", " "), ("cli_games:Lock", ", ")]
)
def test_analyse_reads_a_record_up_to_its_last_move(cli, game, joint):
    moves = cli("match", game, "random", "random", "--games", 1, "--json").record["records"][0]["moves"]
    count = len(moves.split(joint) if joint else moves)
    assert f"Move {count}, " in cli("analyse", game, "--moves", moves).refusal


@pytest.mark.parametrize(
    ("words", "start"),
    [("pig --env-arg goal=20", ""), ("backgammon", ""), ("backgammon", "31: 8/5 6/5 64:")],
)
def test_a_record_holds_the_dice_that_lead_to_its_end(cli, words, start):
    played = cli(f"match {words} random random --games 1 --json --moves", start).record
    assert "ends the game" in cli(f"analyse {words} --moves", played["records"][0]["moves"]).refusal


def test_a_record_of_poker_holds_the_board_and_no_players_card(cli):
    games = cli("match leduc-poker random random --games 20 --json --moves", "K check").record["records"]
    after_a_round = [game["moves"] for game in games if game["moves"].startswith("K check check")]
    assert {moves.split()[3] for moves in after_a_round} <= set("JQK")
    assert after_a_round


def test_a_pair_shares_its_opening_after_the_given_moves(cli):
    record = cli("match connect-four random random --games 8 --moves 44 --opening 5 --json").record
    openings = [game["moves"][:7] for game in record["records"]]
    assert openings[::2] == openings[1::2]
    assert (len(set(openings)), {opening[:2] for opening in openings}) == (4, {"44"})


def test_a_round_shares_its_dice_and_the_first_takes_each_seat(cli):
    games = cli("match cli_games:Highest random random --games 6 --env-arg players=3 --json").record[
        "records"
    ]
    rolls = [tuple(move[4:] for move in game["moves"].split()) for game in games]
    assert [game["seat"] for game in games] == [0, 1, 2] * 2
    assert rolls == [rolls[0]] * 3 + [rolls[3]] * 3
    assert rolls[0] != rolls[3]


def test_a_budget_is_for_the_whole_move(cli):
    for side in cli("match cli_games:Lock uct uct --games 2 --simulations 20 --json").record["sides"]:
        assert side["simulations"] == 20 * side["move_count"] > 0


def test_repeated_games_are_pointed_out(cli):
    assert "--opening" in cli("match cli_games:Heap auto auto --games 6 --env-arg stones=1").err


def test_workers_change_nothing_even_for_a_file_with_a_taken_name(cli, tmp_path):
    shutil.copy(Path(__file__).with_name("cli_games.py"), tmp_path / "random.py")
    words = "uct random --games 5 --opening 1 --simulations 9 --json --workers"
    alone, shared = (cli("match", f"{tmp_path / 'random.py'}:Heap", *words.split(), n).record for n in (1, 2))
    assert alone["records"] == shared["records"]


def test_each_side_gets_its_strategy(cli, monkeypatch):
    strategies, act = [], SearchPlayer.act
    monkeypatch.setattr(
        SearchPlayer,
        "act",
        lambda self, state, clock: strategies.append(clock.strategy) or act(self, state, clock),
    )
    record = cli(
        "match tic-tac-toe uct uct --games 1 --clock 1e-9 --strategy exp --strategy mid --json"
    ).record
    assert strategies[:3] == ["exp", "mid", "exp"]
    assert [side["overruns"] for side in record["sides"]] == [[0], [0]]


def test_ctrl_c_reports_the_finished_games(cli, monkeypatch):
    starts = iter(range(4))

    def start(self, state):
        if next(starts, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(SearchPlayer, "start", start)
    outcome = cli("match cli_games:Heap random random --games 5 --json")
    assert (outcome.code, outcome.err) == (130, "Interrupted after 2 of 5 games.\n")
    assert len(outcome._replace(code=0).record["records"]) == 2


def test_a_human_is_asked_again_and_can_win(cli, typed):
    typed("7\n?\n0\n2\n1\n0\n")
    outcome = cli(HUMAN, "--json", "--workers", 2)
    assert (outcome.record["wins"], len(outcome.record["records"])) == (1, 1)
    for text in ("'7' is not a legal move. Choose from: 0, 1, 2.", "Legal moves: 0, 1, 2", "stones=5"):
        assert text in outcome.err
    for text in ("Player 2 (alpha-beta) played", "Player 1 (human) to move", "Player 1 (human) wins"):
        assert text in outcome.err


def test_a_human_types_a_move_of_several_actions_at_once(cli, typed):
    typed("a a a\nb c\nB C A\n")
    out = cli("match cli_games:Lock human human").out
    assert "'b c' is not a legal move" in out
    assert "a a a, b c a\n" in out


@pytest.mark.parametrize("text", ["", "0\n", "0\n Quit \n0\n0\n0\n"])
def test_a_human_can_leave(cli, typed, text):
    typed(text)
    outcome = cli(HUMAN, "--json")
    assert (outcome.record["records"], outcome.record["score"]) == ([], None)
    assert outcome.err.endswith("Stopped after 0 of 1 game.\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cli_envs:Coins uct uct", "has one player"),
        ("connect-four uct utc", "Did you mean 'uct'"),
        ("connect-four uct uct --games 0", "--games=0"),
        ("connect-four human uct --moves 1212121", "ends the game"),
        ("tic-tac-toe human uct --opening 9", "Give fewer"),
        ("cli_games:Highest human alpha-beta", "without chance"),
        ("cli_games:Heap human uct --clock 1 --strategy kappa", "owner"),
        ("connect-four uct uct --strategy exp", "Add --clock"),
        ("connect-four uct uct --clock 0", "--clock=0"),
        ("connect-four uct uct --clock 1 --seconds 1", "Give one kind"),
        ("connect-four uct uct --clock 1 --strategy slow", "Unknown time strategy"),
        ("connect-four uct uct --clock 1" + " --strategy exp" * 3, "3 times"),
    ],
)
def test_bad_input_is_refused_before_any_game(cli, words, message):
    assert message in cli(f"match {words}").refusal


def test_a_single_game_is_not_rated(cli):
    command = "match cli_games:Heap random random --games"
    assert "Elo" not in cli(command, 1).out
    assert "Elo" in cli(command, 2).out
