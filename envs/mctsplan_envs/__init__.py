"""The bundled domains, as models. Importing this registers each with Gymnasium too.

Each game has a folder in `games`, and each other domain has one here. `common` and `places` hold shared
code, and `files` and `sheets` read instances from benchmark files and spreadsheets.
"""

import gymnasium as gym

from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.files.reading import read
from mctsplan_envs.games.amazons.rules import Amazons
from mctsplan_envs.games.backgammon.rules import Backgammon
from mctsplan_envs.games.breakthrough.rules import Breakthrough
from mctsplan_envs.games.catch_the_lion.rules import CatchTheLion
from mctsplan_envs.games.clobber.rules import Clobber
from mctsplan_envs.games.connect_four.rules import ConnectFour
from mctsplan_envs.games.game_2048.rules import Game2048
from mctsplan_envs.games.go.rules import Go
from mctsplan_envs.games.hex.rules import Hex
from mctsplan_envs.games.lines_of_action.rules import LinesOfAction
from mctsplan_envs.games.othello.rules import Othello
from mctsplan_envs.games.pig.rules import Pig
from mctsplan_envs.games.poker.kuhn import KuhnPoker
from mctsplan_envs.games.poker.leduc import LeducPoker
from mctsplan_envs.games.tic_tac_toe.rules import TicTacToe
from mctsplan_envs.light_dark.rules import LightDark
from mctsplan_envs.pacman.rules import PacMan
from mctsplan_envs.physical_tsp.rules import PhysicalTSP
from mctsplan_envs.pocman.rules import PocMan
from mctsplan_envs.rock_sample.rules import RockSample
from mctsplan_envs.routing.routes import Routes
from mctsplan_envs.routing.rules import Routing
from mctsplan_envs.sailing.rules import Sailing
from mctsplan_envs.shop.dispatching import DISPATCHING_RULES
from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.shop.schedule import Schedule
from mctsplan_envs.tiger.rules import Tiger
from mctsplan_envs.tiles.moves import Moves
from mctsplan_envs.tiles.rules import BubbleBreaker, Clickomania, SameGame
from mctsplan_envs.tsp.rules import TSP
from mctsplan_envs.tsp.tour import Tour
from mctsplan_envs.uncertain_shop.rules import UncertainShop

__all__ = [
    "DISPATCHING_RULES",
    "GAMES",
    "TSP",
    "Amazons",
    "Backgammon",
    "Breakthrough",
    "BubbleBreaker",
    "CatchTheLion",
    "Clickomania",
    "Clobber",
    "ConnectFour",
    "Game2048",
    "Go",
    "Hex",
    "InstanceError",
    "JobShop",
    "KuhnPoker",
    "LeducPoker",
    "LightDark",
    "LinesOfAction",
    "Moves",
    "Othello",
    "PacMan",
    "PhysicalTSP",
    "Pig",
    "PocMan",
    "RockSample",
    "Routes",
    "Routing",
    "Sailing",
    "SameGame",
    "Schedule",
    "TicTacToe",
    "Tiger",
    "Tour",
    "UncertainShop",
    "read",
]

GAMES: dict[str, type] = {
    "2048": Game2048,
    "amazons": Amazons,
    "backgammon": Backgammon,
    "breakthrough": Breakthrough,
    "catch-the-lion": CatchTheLion,
    "clobber": Clobber,
    "connect-four": ConnectFour,
    "go": Go,
    "hex": Hex,
    "kuhn-poker": KuhnPoker,
    "leduc-poker": LeducPoker,
    "lines-of-action": LinesOfAction,
    "othello": Othello,
    "pig": Pig,
    "tic-tac-toe": TicTacToe,
}
"""The games, by their names on the command line."""

# Entry points are given by name, so that an environment's spec can be stored as JSON.
for _name in (game.__name__ for game in GAMES.values()):
    gym.register(f"mctsplan/{_name.removeprefix('Game')}-v0", f"mctsplan_envs.game_environments:{_name}")
gym.register("mctsplan/Sailing-v0", "mctsplan_envs.sailing.environment:sailing")
gym.register("mctsplan/Tiger-v0", "mctsplan_envs.tiger.environment:tiger", max_episode_steps=200)
gym.register(
    "mctsplan/RockSample-v0", "mctsplan_envs.rock_sample.environment:rock_sample", max_episode_steps=200
)
gym.register(
    "mctsplan/LightDark-v0", "mctsplan_envs.light_dark.environment:light_dark", max_episode_steps=100
)
gym.register("mctsplan/JobShop-v0", "mctsplan_envs.shop.environment:job_shop")
gym.register("mctsplan/FlexibleJobShop-v0", "mctsplan_envs.shop.environment:flexible_job_shop")
gym.register("mctsplan/UncertainShop-v0", "mctsplan_envs.uncertain_shop.environment:uncertain_shop")
gym.register("mctsplan/TSP-v0", "mctsplan_envs.tsp.environment:tsp")
gym.register("mctsplan/Routing-v0", "mctsplan_envs.routing.environment:routing")
gym.register("mctsplan/SameGame-v0", "mctsplan_envs.tiles.environment:same_game")
gym.register("mctsplan/Clickomania-v0", "mctsplan_envs.tiles.environment:clickomania")
gym.register("mctsplan/BubbleBreaker-v0", "mctsplan_envs.tiles.environment:bubble_breaker")
gym.register("mctsplan/PacMan-v0", "mctsplan_envs.pacman.environment:PacManEnv")
gym.register("mctsplan/PhysicalTSP-v0", "mctsplan_envs.physical_tsp.environment:physical_tsp")
gym.register("mctsplan/PocMan-v0", "mctsplan_envs.pocman.environment:pocman", max_episode_steps=1_000)
