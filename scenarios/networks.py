"""With meaning, does the network change the level of the bias?"""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
SPARSE = {"degree": 4, "connected": True}
NETWORKS = {
    "complete": {"network": "complete"},
    "random-regular": {"network": "random-regular", **SPARSE},
    "ring": {"network": "ring", "degree": 4},
    "scale-free": {"network": "scale-free", "degree": 4},
    "scale-free, hubs talk": {"network": "scale-free", "degree": 4, "pairing": "hearer"},
    "star, hub talks": {"network": "star", "pairing": "hearer"},
}
names = ["complete", "star, hub talks"] if quick else NETWORKS
common = {"points": [{"condition": name, **NETWORKS[name]} for name in names], "aptness": 1}

# A frozen grammar shows what the network does to selection, without the drift that learning adds.
sweep(
    "frozen",
    **common,
    weights={"*p+p": 1},
    vary={"speakers": [8, 16] if quick else [32, 256]},
    generations=100 if quick else 800,
    replicates=2 if quick else 4,
    collect_every=20,
)
sweep(
    "learning",
    **common,
    speakers=8 if quick else 32,
    generations=100 if quick else 3000,
    replicates=2 if quick else 8,
    collect_every=25,
)
