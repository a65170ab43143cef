"""What `sonde debug --offline` costs, against the job alone and against one gdb a rank."""

import contextlib
import json
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

import large_program
import memory
from jobs import SONDE, Figure, build, interleave, medians, mpirun

REPORT = Path("debug.json")
DEBUG = [SONDE, "debug", "--offline", "--quiet", "-o", "debug.sonde", "-o", str(REPORT)]
OWN_NAMES = ("sonde", "sonde-shepherd", "sonde-debug-age", "sonde-session", "witness", "gdb")
CPU_WINDOW_S = 10

Job = subprocess.Popen[bytes]


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("bench: the job did not get there in five minutes")
        time.sleep(0.01)


def clear() -> None:
    for path in (Path("go"), Path("ready"), REPORT):
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def running(argv: Sequence[str]) -> Iterator[Job]:
    clear()
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL) as job:
        try:
            wait_for(Path("ready").exists)
            time.sleep(1)
            yield job
        finally:
            Path("go").touch()
    if job.returncode:
        raise SystemExit(f"bench: {' '.join(argv)} failed")


def named(job: Job, names: Sequence[str]) -> list[int]:
    return [pid for pid in [job.pid, *memory.descendants(job.pid)]
            if Path(f"/proc/{pid}/comm").read_text().strip() in names]


def check_stacks(ranks: int) -> None:
    event = json.loads(REPORT.read_text())["events"][0]
    stacks = [event["stack"], *(other["stack"] for other in event["others"])]
    are_whole = all(stack and stack[-1]["function"] == "main" and stack[-1]["line"] for stack in stacks)
    if event.get("unanswered") or not are_whole:
        raise SystemExit(f"bench: the report lacks some of the {ranks} ranks' stacks")


def crash_seconds(argv: Sequence[str]) -> float:
    clear()
    start = time.monotonic()
    status = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=600).returncode
    if status != 128 + signal.SIGSEGV:
        raise SystemExit(f"bench: {' '.join(argv)} exited with {status}")
    return time.monotonic() - start


def crash(program: str, ranks: int, label: str) -> Figure:
    job = [*mpirun(ranks), program, "crash"]

    def explained() -> float:
        seconds = crash_seconds(DEBUG + job)
        check_stacks(ranks)
        cells = {row["ranks"]: row["value"] for row in json.loads(REPORT.read_text())["events"][0]["values"]
                 if row["name"] == "cells"}
        if cells != {"1": "-1", f"0,2-{ranks - 1}": "100"}:
            raise SystemExit(f"bench: the report has the wrong values: {cells}")
        return seconds

    native = partial(crash_seconds, job)
    ways: dict[str, Callable[[], float]] = {"native": native, "control": native, "sonde": explained}
    took = medians(interleave(3, ways), float)
    return Figure(f"A crash's report, over twice the job's own time plus 3 s ({label})",
                  took["sonde"] / (2 * took["native"] + 3), 1, "",
                  f"native {took['native']:.2f} s, sonde {took['sonde']:.2f} s; "
                  f"A/A {took['control'] / took['native']:.3f}")


def stacks_by_gdb(program: str, ranks: int) -> tuple[float, float]:
    """Seconds until every gdb has printed its stacks, and their kB then."""
    with running([*mpirun(ranks), program, "idle"]) as job, contextlib.ExitStack() as gdbs:
        start = time.monotonic()
        started = [gdbs.enter_context(subprocess.Popen(
            ["gdb", "-nx", "-q", "-iex", "set debuginfod enabled off", "-p", str(pid),
             "-ex", "thread apply all backtrace", "-ex", r"echo \nfinished\n"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
            for pid in named(job, [Path(program).name])]
        for gdb in started:
            if " main (" not in "".join(takewhile("finished\n".__ne__, gdb.stdout or [])):
                raise SystemExit("bench: a gdb gave no whole stack")
        seconds = time.monotonic() - start
        kb = sum(memory.pss_kb(gdb.pid) for gdb in started)
        for gdb in started:
            gdb.communicate("detach\nquit\n")
    return seconds, kb


def stacks_by_sonde(program: str, ranks: int) -> tuple[float, float]:
    """Seconds from SIGUSR1 until the report is written, and the kB then of all that is sonde's."""
    with running([*DEBUG, *mpirun(ranks), program, "idle"]) as job:
        start = time.monotonic()
        job.send_signal(signal.SIGUSR1)
        wait_for(REPORT.exists)
        seconds = time.monotonic() - start
        check_stacks(ranks)
        probes = sum(memory.pss_kb(pid, "sonde", ring_kb=0) for pid in named(job, [Path(program).name]))
        return seconds, probes + sum(memory.pss_kb(pid, ring_kb=0) for pid in named(job, OWN_NAMES))


def stacks(program: str, ranks: int, label: str) -> list[Figure]:
    ways = {"gdb": partial(stacks_by_gdb, program, ranks), "sonde": partial(stacks_by_sonde, program, ranks)}
    results = interleave(3, ways)
    took, mb = medians(results, lambda pair: pair[0]), medians(results, lambda pair: pair[1] * 1024 / 1e6)
    return [Figure(f"Time for all stacks, over gdb's ({label})", took["sonde"] / took["gdb"], 0.05, "",
                   f"gdb {took['gdb']:.1f} s, sonde {took['sonde']:.2f} s"),
            Figure(f"Memory, over gdb's ({label})", mb["sonde"] / mb["gdb"], 0.1, "",
                   f"gdb {mb['gdb']:.0f} MB, sonde {mb['sonde']:.0f} MB")]


def cpu_seconds(pids: Sequence[int]) -> float:
    return sum(int(times.read_text().split()[0]) for pid in pids
               for times in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def cpu_share(program: str, ranks: int, how: str) -> float:
    with running([*DEBUG, *mpirun(ranks), program, how]) as job:
        groups = named(job, OWN_NAMES), named(job, [Path(program).name])
        before = [cpu_seconds(pids) for pids in groups]
        time.sleep(CPU_WINDOW_S)
        own, theirs = (cpu_seconds(pids) - then for pids, then in zip(groups, before))
    return 100 * own / theirs


def cpu(program: str, ranks: int, label: str) -> Figure:
    busy, idle = cpu_share(program, ranks, "busy"), cpu_share(program, ranks, "idle")
    return Figure(f"Sonde's CPU time over the ranks' ({label})", max(busy, idle), 1, "%",
                  f"{busy:.2f}% while they exchange messages, {idle:.2f}% while they wait for one")


def compare(program: str, ranks: int, label: str) -> Iterator[Figure]:
    yield crash(program, ranks, label)
    yield from stacks(program, ranks, label)
    yield cpu(program, ranks, label)


def many_ranks() -> Iterator[Figure]:
    return compare(build("waits", "mpicc.openmpi"), 64, "64 ranks")


def much_dwarf() -> Iterator[Figure]:
    program, size = large_program.build()
    return compare(program, 8, f"8 ranks, {size / 1e6:.0f} MB of DWARF")
