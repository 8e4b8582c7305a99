"""Plots. Each takes Matplotlib axes as `ax`, or makes some with pyplot, and returns them.

>>> ax = lexevo.plots.trajectories(results, by="network")
>>> ax.figure.savefig("trajectories.pdf")
"""

import lazy_loader

# They are listed in __init__.pyi. Loading all of them would load the simulation too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
