"""Where the private copy of a PettingZoo environment differs from that of a Gymnasium one."""

from typing import Any

from mctsplan.adapters.code_analysis.reach import STEP_NAMES
from mctsplan.adapters.gymnasium.snapshots.private_copy import EnvCopy, PrivateCopy
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.gymnasium.wrappers import Dependence
from mctsplan.adapters.petting_zoo.inspection import acting_layers, aec_layers, aec_name, is_stock
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of, walk

_RESULTS = ("rewards", "_cumulative_rewards", "terminations", "truncations", "infos")


class AecStack(WrapperStack):
    """Every layer that bears on play is simulated in full."""

    entry_points = (*STEP_NAMES, "observe")
    public = frozenset({"agents", "agent_selection", *_RESULTS})

    def _inspect(self, env: Any) -> tuple[str, list[Any], list[Any]]:
        return aec_name(env), aec_layers(env), acting_layers(env)

    def _current_signature(self) -> list[Any]:
        return list(map(id, acting_layers(self.layers[0])))

    def _assign_roles(self) -> None:
        self.roles = [self._role(layer, Dependence()) for layer in self._present]


class AecCopy(PrivateCopy):
    """Each agent has spaces of its own, which are large and constant. Keys and snapshots leave them out."""

    remedy = "Keep its state in Python objects, or in ones that can be pickled."

    def follow(self) -> None:
        super().follow()
        self.rules.append(digest(self._spaces))

    def _copy_live(self) -> EnvCopy:
        layers, mask, foreseen, _ = super()._copy_live()
        for layer in layers:
            if is_stock(layer, "MultiEpisodeEnv"):
                layer._seed = None  # it would seed later episodes as the real ones will be
        self._spaces = [part for part in walk(layers) if kind_of(part) is Kind.SPACE]
        self._shared += self._spaces
        return self._env_copy_of(layers, mask, foreseen)
