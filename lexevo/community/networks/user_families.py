"""Families of networks from users' own scripts."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import networkx as nx

from lexevo.community.networks.families import FAMILY_OPTIONS, Family, Plan
from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network, counted
from lexevo.errors import InputError

Function = TypeVar("Function", bound=Callable[..., nx.Graph | Network])

_MARK = "is_network_family"


def network_family(function: Function) -> Function:
    """Mark a function as a family of networks, so that it can be given as `network`.

    Args:
        function: It is called as `function(size, rng)`, with the number of speakers and a seeded
            NumPy generator, and returns a networkx graph or a `Network` of that many nodes. If it
            has parameters called `degree`, `shortcuts`, `communities` or `mixing`, it gets those
            settings too.

    >>> @network_family
    ... def tree(size, rng):
    ...     return nx.random_labeled_tree(size, seed=rng)
    >>> build_network(NetworkSettings(network=tree, speakers=50), seed=1).edge_count
    49
    """
    try:
        inspect.signature(function).bind(1, None, **dict.fromkeys(_options_of(function)))
    except TypeError as error:
        raise InputError(f"A network family is a function of (size, rng): {error}.") from None
    setattr(function, _MARK, True)
    return function


def is_user_family(value: object) -> bool:
    return getattr(value, _MARK, False) is True


def user_family(function: Callable[..., Any]) -> Family:
    return Family(partial(_draw, function), reads=_options_of(function))


def _options_of(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(name for name in inspect.signature(function).parameters if name in FAMILY_OPTIONS)


def _draw(function: Callable[..., Any], plan: Plan) -> Network:
    settings = {name: getattr(plan, name) for name in _options_of(function)}
    if "degree" in settings and plan.degree % 1 == 0:
        settings["degree"] = int(plan.degree)  # networkx's generators refuse 4.0.
    drawn = function(plan.size, plan.rng, **settings)
    network = from_networkx(drawn) if isinstance(drawn, nx.Graph) else drawn
    if not isinstance(network, Network):
        raise InputError(
            f"{plan.name} must return a networkx graph or a Network, not {type(drawn).__name__}."
        )
    if network.size != plan.size:
        raise InputError(
            f"{plan.name} was asked for {counted(plan.size, 'node')}, but gave {network.size:,}."
        )
    return network
