"""Refuse a job that cannot fit in memory before it starts."""

import psutil

from lexevo.control_groups import memory_left
from lexevo.errors import InputError

_ALWAYS_FITS = 50e6


def available_memory() -> int:
    """Bytes that this process can still take, under any cap from ulimit, Docker or SLURM."""
    process = psutil.Process()
    room = [psutil.virtual_memory().available, memory_left()]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - process.memory_info().vms)
    return int(max(min(room), 0))


def require_memory(needed: float, job: str) -> None:
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.2f} GB of memory, "
            f"and {available / 1e9:,.2f} GB is free."
        )
