"""The limits that Docker, SLURM and systemd set through Linux's control groups."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")
# For versions 2 and 1: the limit, the use, and the prefix of the statistics that count subgroups.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def _groups(controller: str) -> Iterator[Path]:
    """The folder of this process's group, and of each group around it, whose limits bind too."""
    for line in _words(_MEMBERSHIP, "\n"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, own = _MOUNT / controller if controllers else _MOUNT, Path(path.lstrip("/"))
            yield from (root / group for group in (own, *own.parents))


def _words(path: Path, separator: str | None = None) -> list[str]:
    with suppress(OSError):
        return path.read_text("utf-8").strip().split(separator)
    return []


def memory_left() -> float:
    """Bytes that the tightest group has left. Cached files give way, so they count as free."""
    left = [math.inf]
    for group in _groups("memory"):
        for limit_file, use_file, prefix in _MEMORY_FILES:
            if (limit := "".join(_words(group / limit_file))).isdecimal():
                words = _words(group / "memory.stat")
                counts = dict(zip(words[::2], words[1::2], strict=False))
                cached = sum(int(counts.get(f"{prefix}{n}active_file", 0)) for n in ("", "in"))
                left.append(int(limit) - sum(map(int, _words(group / use_file))) + cached)
    return min(left)


def cpu_quota() -> float:
    """The cores' worth of time that the tightest group may use."""
    quotas = [math.inf]
    for group in _groups("cpu"):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        words = [word for name in files for word in _words(group / name)]
        if len(words) == 2 and words[0].isdecimal():
            quotas.append(int(words[0]) / int(words[1]))
    return min(quotas)
