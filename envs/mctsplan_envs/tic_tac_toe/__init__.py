"""Tic-tac-toe."""

from mctsplan_envs.tic_tac_toe.rules import TicTacToe

__all__ = ["TicTacToe"]
