"""A person at the keyboard, who is both a player and the match's observer."""

import io
import sys
from collections.abc import Sequence
from typing import Any, TextIO

from mctsplan.budget import Budget
from mctsplan.cli.common.human import Quit, is_human
from mctsplan.cli.games.notation import Notation
from mctsplan.cli.match.games import Observer
from mctsplan.cli.match.players import Choice, Player
from mctsplan.clock import GameClock
from mctsplan.errors import MctsplanError


class Human(Player, Observer):
    """One instance plays all the human seats."""

    def __init__(self, notation: Notation, names: Sequence[str], screen: TextIO) -> None:
        self._notation, self._names, self._screen = notation, names, screen
        self._first_seat = self._viewer = 0
        self._pending: list[int] = []
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")

    def start(self, state: Any) -> None:
        self._pending = []

    def act(self, state: Any, budget: Budget | GameClock) -> Choice:
        # Chance in mid-move can undo the rest of what was typed.
        if not self._pending or self._pending[0] not in self._notation.rules.legal(state):
            self._pending = list(self._ask(state, budget))
        return Choice(self._pending.pop(0))

    def see(self, action: int, state: Any) -> None:
        pass

    def game_began(self, number: int, seat: int) -> None:
        self._first_seat = seat
        self._viewer = seat if is_human(self._names[0]) else int(seat == 0)
        seats = ", ".join(map(self._who, range(self._notation.rules.players)))
        self._show(f"Game {number + 1}: {seats}. Type a move, ? for the legal ones, or quit.")

    def move_made(self, seat: int, name: str) -> None:
        self._show(f"{self._who(seat)} played {name}")

    def game_ended(self, state: Any, returns: list[float]) -> None:
        leaders = [seat for seat, total in enumerate(returns) if total == max(returns)]
        verdict = f"{self._who(leaders[0])} wins." if len(leaders) == 1 else "The game is a draw."
        if max(map(abs, returns)) > 1:
            verdict += f" Payoffs: {', '.join(f'{total:+g}' for total in returns)}."
        self._show(f"\n{self._notation.board(state, self._viewer)}\n\n{verdict}\n")

    def _ask(self, state: Any, budget: Budget | GameClock) -> tuple[int, ...]:
        game, mover = self._notation.game, self._who(self._notation.rules.player(state))
        self._show(f"\n{self._notation.board(state)}\n")
        if isinstance(budget, GameClock):
            self._show(f"{budget.seconds:,.1f} s left")
        while True:
            text = self._read(f"{mover} to move: ")
            if text in ("", "?"):
                self._show(f"Legal moves: {_listed(list(game.legal_moves(state)))}")
                continue
            try:
                return game.parse_move(state, text)
            except MctsplanError as error:
                self._show(str(error))

    def _read(self, prompt: str) -> str:
        self._show(prompt, end="")
        line = sys.stdin.readline() if sys.stdin else ""
        if not line or not sys.stdin.isatty():  # a terminal has echoed it
            self._show(line.strip())
        if not line or line.strip().lower() == "quit":
            raise Quit
        return line.strip()

    def _who(self, seat: int) -> str:
        return f"Player {seat + 1} ({self._names[seat != self._first_seat]})"

    def _show(self, text: str, end: str = "\n") -> None:
        print(text, end=end, file=self._screen, flush=True)


def _listed(moves: list[str], most: int = 400) -> str:
    return ", ".join(moves[:most]) + f" and {len(moves) - most:,} more" * (len(moves) > most)
