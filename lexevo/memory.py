"""Refuse a job that cannot fit in memory before it starts."""

from pathlib import Path

import psutil

from lexevo.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_ALWAYS_FITS = 50e6


def available_memory() -> int:
    """Bytes that this process can still take, under any cap from ulimit or a container."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - used.vms)
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        room.append(int(text) - used.rss)
    return max(min(room), 0)


def require_memory(needed: float, job: str) -> None:
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.2f} GB of memory, "
            f"and {available / 1e9:,.2f} GB is free."
        )
