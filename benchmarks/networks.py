"""Time building and measuring each family, against networkx where it is small enough.

python benchmarks/networks.py [SPEAKERS ...]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from time import process_time

import networkx as nx
import numpy as np

from lexevo.community.networks import FAMILIES, NetworkSettings, build_network, network_statistics

LARGEST_FOR_NETWORKX = 2000


def seconds(work):
    """The least processor time of as many calls as fit in a fifth of a second."""
    times = []
    while sum(times) < 0.2:
        start = process_time()
        work()
        times.append(process_time() - start)
    return min(times)


def networkx_statistics(graph):
    nx.average_clustering(graph)
    nx.number_connected_components(graph)
    for _ in nx.all_pairs_shortest_path_length(graph):
        pass


def time_reading(edges=1_000_000):
    network = build_network(NetworkSettings(network="random", speakers=edges // 5, degree=10), 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.txt"
        np.savetxt(path, np.column_stack([network.sources, network.targets]), fmt="%d")
        reading = seconds(partial(build_network, NetworkSettings(network=path), 1))
    print(f"Reading a list of {edges:,} edges takes {reading:.2f} s.")


def main(sizes):
    time_reading()
    print(f"{'family':<16}{'speakers':>10}{'build ms':>12}{'statistics ms':>15}{'× networkx':>12}")
    for size in sizes:
        for name in (name for name, family in FAMILIES.items() if not family.size):
            build = partial(build_network, NetworkSettings(network=name, speakers=size), 1)
            building, network = seconds(build), build()
            measuring = seconds(partial(network_statistics, network, 1))
            ratio = ""
            if size <= LARGEST_FOR_NETWORKX and not network.complete:
                baseline = seconds(partial(networkx_statistics, network.to_networkx()))
                ratio = f"{baseline / measuring:.1f}"
            print(
                f"{name:<16}{size:>10,}{1e3 * building:>12.2f}{1e3 * measuring:>15.2f}{ratio:>12}"
            )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [16, 1000, 1_000_000])
