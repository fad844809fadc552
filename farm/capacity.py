"""How many slots this machine can carry."""

import os
from collections.abc import Iterator
from pathlib import Path

# A slot often waits for the network or its browser, so a core carries more than one.
SLOTS_PER_CORE = 1.5
SLOT_BYTES = 600 * 2**20
# Left for the worker's own processes.
RESERVED_BYTES = 200 * 2**20


def default_slots(root: Path = Path("/")) -> int:
    """From the cores and the memory that this process may use. `root` is where /proc and /sys are."""
    cores: float = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for group in _cgroups(root):
        quota = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2:
            cores = min(cores, quota[0] / quota[1])
        memory = min([memory, *_numbers(group, "memory.max", "memory.limit_in_bytes")])
    return max(1, min(int(cores * SLOTS_PER_CORE), (memory - RESERVED_BYTES) // SLOT_BYTES))


def _cgroups(root: Path) -> Iterator[Path]:
    """This process's control groups, of either version, and their ancestors, whose limits bind it too."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """No limit is written as `max` or as -1."""
    words = (
        word
        for name in names
        if os.access(group / name, os.R_OK)
        for word in (group / name).read_text().split()
    )
    return [int(word) for word in words if word.isdigit()]
