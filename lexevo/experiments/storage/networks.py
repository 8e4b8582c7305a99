"""Networks as the contents of a file, without a pickle."""

import io
from collections.abc import Sequence

import numpy as np

from lexevo.community.checkpoints.records import networks_in, under
from lexevo.community.networks import Network
from lexevo.community.networks.windows import Windows

# The table that holds each run's first network, where only a user's function could draw it again.
DRAWN = "drawn_networks"
_CONTACTS = ("number", "sources", "targets", "weights")


def packed(networks: Network | Sequence[Network]) -> bytes:
    """One network, a list of them, or a log that is cut into windows, as an .npz archive."""
    if isinstance(networks, Network):
        arrays = networks.to_arrays()
    elif isinstance(networks, Windows):
        contacts = {f"contacts.{key}": getattr(networks, key) for key in _CONTACTS}
        arrays = networks.aggregate.to_arrays() | {
            k: a for k, a in contacts.items() if a is not None
        }
    else:
        arrays = {
            f"network{number}.{key}": array
            for number, network in enumerate(networks)
            for key, array in network.to_arrays().items()
        }
    np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
    return content.getvalue()


def unpacked(content: bytes) -> Network | Sequence[Network]:
    with np.load(io.BytesIO(content)) as archive:
        arrays = dict(archive)
    if "header" not in arrays:
        return networks_in(arrays)
    network = Network.from_arrays(arrays)
    if contacts := under("contacts.", arrays):
        return Windows(network, *map(contacts.get, _CONTACTS))  # type: ignore[arg-type]
    return network
