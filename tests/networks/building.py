from lexevo.community.networks import NetworkSettings, build_network


def build(network, seed=1, **settings):
    return build_network(NetworkSettings(network=network, **settings), seed)


def edges(network):
    label = network.labels
    return {(label[u], label[v]): w for u, v, w in zip(*network.edges(), strict=True)}


def written(network):
    """Such as `a-b b-c:2`, or `a>b` for a directed edge."""
    mark = ">" if network.directed else "-"
    return " ".join(
        f"{u}{mark}{v}" + f":{w:g}" * int(w != 1) for (u, v), w in edges(network).items()
    )
