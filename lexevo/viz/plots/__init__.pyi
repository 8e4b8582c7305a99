from .ages import apparent_time as apparent_time
from .ages import word_ages as word_ages
from .ages import word_lifetimes as word_lifetimes
from .attested import attested_intervals as attested_intervals
from .attested import attested_scatter as attested_scatter
from .families import family_tree as family_tree
from .grammars import weight_trajectories as weight_trajectories
from .grammars import weights as weights
from .histories import trajectories as trajectories
from .inference import elementary_effects as elementary_effects
from .inference import indices as indices
from .inference import main_effect as main_effect
from .inference import power_curves as power_curves
from .layout import Layout as Layout
from .layout import network_layout as network_layout
from .leaks import leak_intervals as leak_intervals
from .leaks import leak_scatter as leak_scatter
from .networks import network as network
from .posteriors import emulator_check as emulator_check
from .posteriors import joint_posterior as joint_posterior
from .posteriors import posterior as posterior
from .posteriors import predictions as predictions
from .posteriors import target_misses as target_misses
from .scores import gains as gains
from .scores import ratings as ratings
from .shuffles import chance_intervals as chance_intervals
from .shuffles import null_histogram as null_histogram
from .sweeps import fates as fates
from .sweeps import outcome as outcome
from .sweeps import phase_diagram as phase_diagram

# The manual shows only the names that are listed here.
__all__ = [
    "Layout",
    "apparent_time",
    "attested_intervals",
    "attested_scatter",
    "chance_intervals",
    "elementary_effects",
    "emulator_check",
    "family_tree",
    "fates",
    "gains",
    "indices",
    "joint_posterior",
    "leak_intervals",
    "leak_scatter",
    "main_effect",
    "network",
    "network_layout",
    "null_histogram",
    "outcome",
    "phase_diagram",
    "posterior",
    "power_curves",
    "predictions",
    "ratings",
    "target_misses",
    "trajectories",
    "weight_trajectories",
    "weights",
    "word_ages",
    "word_lifetimes",
]
