"""The bundled domains, as models. Importing this registers each with Gymnasium too."""

import gymnasium as gym

from mctsplan_envs.connect_four import ConnectFour
from mctsplan_envs.sailing import Sailing
from mctsplan_envs.tic_tac_toe import TicTacToe

__all__ = ["GAMES", "ConnectFour", "Sailing", "TicTacToe"]

GAMES: dict[str, type] = {"connect-four": ConnectFour, "tic-tac-toe": TicTacToe}
"""The games, by their names on the command line."""

# Entry points are named, not imported: ModelEnv brings in numba.
gym.register("mctsplan/ConnectFour-v0", "mctsplan_envs.environments:connect_four")
gym.register("mctsplan/Sailing-v0", "mctsplan_envs.environments:sailing")
gym.register("mctsplan/TicTacToe-v0", "mctsplan_envs.environments:tic_tac_toe")
