"""The proportional set size (PSS) of a running job's ranks and of sonde's processes."""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

RING_KB = 512


def descendants(pid: int) -> list[int]:
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [further for child in children for further in descendants(child)]


def pss_kb(pid: int, only: str = "", ring_kb: int = RING_KB) -> float:
    """Of the mappings whose names hold `only`. The probe's shared memory counts whole, with a full ring."""
    total = 0.0
    for mapping in re.split(r"\n(?=[0-9a-f]+-[0-9a-f]+ )", Path(f"/proc/{pid}/smaps").read_text()):
        sizes = dict(re.findall(r"^(Rss|Pss):\s+(\d+)", mapping, re.MULTILINE))
        if only in mapping.split("\n")[0].rsplit("/", 1)[-1]:
            total += int(sizes["Rss"]) + ring_kb if "/memfd:sonde" in mapping else int(sizes["Pss"])
    return total


def snapshot_kb(root: int, names: Sequence[str]) -> float:
    named = [pid for pid in descendants(root) if Path(f"/proc/{pid}/comm").read_text().strip() in names]
    return sum(map(pss_kb, named))


def peak_kb(argv: Sequence[str], names: Sequence[str]) -> float:
    """The most that the job's processes with these names take together."""
    peak = 0.0
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere) as job:
        while job.poll() is None:
            try:
                peak = max(peak, snapshot_kb(job.pid, names))
            except (OSError, KeyError):
                pass  # a process ended while it was being read
            time.sleep(0.25)
    if job.returncode:
        raise SystemExit(f"bench: {' '.join(argv)} failed")
    return peak
