"""A private copy of a PettingZoo environment, which is rewound in place."""

from typing import Any, NamedTuple

from mctsplan.adapters.petting_zoo.inspection import acting_layers, aec_layers, aec_name, is_stock
from mctsplan.adapters.python_state.copying import Copier, UncopyableError
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.errors import SnapshotError


class Replica(NamedTuple):
    env: Any
    mask: Any
    """The user's mask function, bound to the copy if it closes over the environment."""
    spaces: list[Any]
    fixed: dict[int, Any]
    """The digest of each space, by its id. Spaces are large and constant, so they are read only once."""


class Copyist:
    def __init__(self, streams: RandomStreams, ambient: list[Any], written: Any) -> None:
        """`ambient` are the generators outside the environment, and `written` the names that steps change."""
        self._streams, self._ambient, self._written = streams, ambient, written

    def replica_of(self, env: Any, mask: Any) -> Replica:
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
        return Replica(layers[0], mask, spaces, {id(space): digest(space) for space in spaces})

    def save(self, replica: Replica) -> tuple[Replica, Snapshot]:
        snapshot = Snapshot([replica.env, replica.mask], replica.fixed)
        return self._copy(replica) if snapshot.opaque else replica, snapshot

    def restore(self, replica: Replica, snapshot: Snapshot) -> Replica:
        if snapshot.opaque:  # nothing can put such an object back in place
            return self._copy(replica)
        snapshot.restore()
        return replica

    def _copy(self, replica: Replica) -> Replica:
        copier = self._copier()
        copier.memo.update({id(space): space for space in replica.spaces})
        return replica._replace(env=copier.copy(replica.env), mask=copier.copy(replica.mask))

    def _copier(self) -> Copier:
        copier = Copier(self._streams.substitute, draws=True)
        copier.memo.update({id(generator): generator for generator in self._ambient})
        return copier
