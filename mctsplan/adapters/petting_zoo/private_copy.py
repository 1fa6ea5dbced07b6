"""A private copy of a PettingZoo environment, which is rewound in place."""

from typing import Any, NamedTuple

from mctsplan.adapters.petting_zoo.inspection import acting_layers, aec_layers, aec_name, is_stock
from mctsplan.adapters.python_state.copying import Copier, UncopyableError
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.errors import SnapshotError


class AecCopy(NamedTuple):
    """One private copy. A snapshot refers to its own, so it stays valid after a new copy is made."""

    env: Any
    mask: Any
    """The user's mask function, bound to the copy if it closes over the environment."""
    spaces: list[Any]
    fixed: dict[int, Any]
    """The digest of each space, by its id. Spaces are large and constant, so they are read only once."""


class AecCopier:
    """Makes a private copy, and saves and restores its state."""

    def __init__(self, streams: RandomStreams, outside_rngs: list[Any], written: Any) -> None:
        """`written` holds the names of the attributes that steps may change."""
        self._streams, self._outside_rngs, self._written = streams, outside_rngs, written

    def copy_of(self, env: Any, mask: Any) -> AecCopy:
        copier, acting = self._copier(), acting_layers(env)
        kept = set(map(id, acting))
        copier.redirects = {id(layer): layer.env for layer in aec_layers(env) if id(layer) not in kept}
        try:
            layers, mask = copier.copy([acting, mask])
            for layer in layers:
                copier.make_private(layer, self._written)
                if is_stock(layer, "MultiEpisodeEnv"):
                    layer._seed = None  # it would seed later episodes as the real ones will be
        except UncopyableError as error:
            raise SnapshotError(
                f"{aec_name(env)} cannot be snapshotted ({error}). Keep its state in Python objects, or in "
                "ones that can be pickled."
            ) from None
        spaces = [part for part in walk(layers) if kind_of(part) is Kind.SPACE]
        return AecCopy(layers[0], mask, spaces, {id(space): digest(space) for space in spaces})

    def save(self, env_copy: AecCopy) -> tuple[AecCopy, Snapshot]:
        snapshot = Snapshot([env_copy.env, env_copy.mask], env_copy.fixed)
        return self._copy(env_copy) if snapshot.opaque else env_copy, snapshot

    def restore(self, env_copy: AecCopy, snapshot: Snapshot) -> AecCopy:
        if snapshot.opaque:  # nothing can put such an object back in place
            return self._copy(env_copy)
        snapshot.restore()
        return env_copy

    def _copy(self, env_copy: AecCopy) -> AecCopy:
        copier = self._copier()
        copier.share(env_copy.spaces)
        return env_copy._replace(env=copier.copy(env_copy.env), mask=copier.copy(env_copy.mask))

    def _copier(self) -> Copier:
        copier = Copier(self._streams.substitute, draws=True)
        copier.share(self._outside_rngs)
        return copier
