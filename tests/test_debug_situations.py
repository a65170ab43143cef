"""Debugging leaves a job as it was, and reports what it can when its own parts die."""

import os
import signal
from pathlib import Path

import pytest

import debugging
import harness
from debugging import debug, events_of, first_line, marked, only_event, read_report, stacks_by_rank, values_of
from harness import MPICH, OPENMPI, SONDE, build


def name_of(pid):
    return Path(f"/proc/{pid}/comm").read_text().strip()


def parts_named(name, process):
    """Of this test's own job. The kernel cuts a name to 15 characters."""
    return [pid for pid in harness.descendants(process.pid) if name_of(pid) == name[:15]]


def paused_ranks(count):
    """The pids of steps.c's ranks, once they wait for the file "go"."""
    files = [Path(f"go.{rank}") for rank in range(count)]
    harness.wait_until(lambda: all(file.exists() and file.read_text() for file in files), what="the ranks")
    return [int(file.read_text()) for file in files]


def assert_nothing_is_left():
    harness.wait_until(lambda: not harness.running_here(), what="every process to end")


def test_a_healthy_job_keeps_its_streams_and_leaves_only_the_report():
    script = 'cat; printf "%s|" "$@"; seq 300000; echo oops >&2; printf "\\377\\0end"; exit 6'
    job = ["sh", "-c", script, "sh", "a b", "c:d", "'e'"]
    result, data = debug("--quiet", *job, input="typed\n")

    native = harness.run(job, input="typed\n")
    assert (result.returncode, result.stdout, result.stderr) == (6, native.stdout, native.stderr)
    assert data["events"] == [] and sorted(os.listdir()) == ["run.json", "run.sonde"]
    kept = harness.run([SONDE, "report", "run.sonde"]).check().stdout
    assert "typed" in kept and "300000" in kept and "oops" in kept and "\n    | 150000\n" not in kept


def test_a_rank_that_writes_to_a_terminal_still_does():
    job = [*OPENMPI.mpirun(1), "sh", "-c", "test -t 1; echo $?; test -t 2; echo $?"]
    assert debug(*job)[0].stdout == harness.run(job).stdout == "0\n1\n"


def test_stdout_and_stderr_in_one_file_keep_their_order():
    with open("log", "w") as log:
        job = ["sh", "-c", "for i in $(seq 500); do echo $i; echo e$i >&2; done"]
        with harness.start(debugging.command("--quiet", *job), stdout=log, stderr=log) as process:
            assert harness.finish(process).returncode == 0
    assert Path("log").read_text() == "".join(f"{i}\ne{i}\n" for i in range(1, 501))


def test_a_child_that_outlives_its_rank_can_still_print():
    result, _ = debug("sh", "-c", "(while test ! -e run.json; do sleep 0.05; done; echo late) &")
    assert result.stdout == "late\n"


def test_a_program_with_timers_and_handlers_of_its_own_runs_as_usual():
    result, data = debug(build("own_timers"))
    assert result.returncode == 0 and data["events"] == []


def test_forbidden_ptrace_is_told_at_once_with_the_remedy(mpi):
    result = harness.run([build("forbids_ptrace"), *debugging.command(*mpi.mpirun(2), "touch", "made")])

    assert result.returncode == 2 and not Path("made").exists()
    assert "cannot debug rank" in result.stderr and "ptrace" in result.stderr and "seccomp" in result.stderr


def test_a_program_in_a_private_mount_namespace_has_lines_source_and_values():
    if harness.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("no mount namespaces here")
    os.mkdir("private")
    script = 'mount -t tmpfs none private && cp "$0" private/app && exec private/app here'
    _, data = debug(*MPICH.mpirun(2), "unshare", "--mount", "sh", "-c", script, build("fails", MPICH, "-O2"))

    event = only_event(data, "signal")
    assert first_line(event["stack"]) == marked("fails", "crashes here")
    assert values_of(event, "cells") == {0: "100", 1: "-1"} and not os.listdir("private")


def test_a_tree_three_levels_deep_brings_every_rank_to_the_root():
    program = build("fails", MPICH, "-O2")
    _, data = debug("--ranks-per-agent=1", "--fan-out=2", *MPICH.mpirun(8), program, "here")

    event = only_event(data, "signal")
    assert event["tree"] == {"agents": 8, "depth": 3}
    assert [other["ranks"] for other in event["others"]] == ["0,2-7"]
    assert values_of(event, "cells") == {rank: "-1" if rank == 1 else "100" for rank in range(8)}


def start_paused(*options):
    return harness.start(debugging.command(*options, *MPICH.mpirun(3), build("steps", MPICH, "-O0"), "go"))


def assert_runs_to_its_end(process):
    Path("go").touch()
    result = harness.finish(process)
    assert result.stdout.count("total") == 3, result
    assert_nothing_is_left()
    return result


def test_when_the_front_end_is_killed_the_crash_is_still_recorded():
    with start_paused() as process:
        ranks = paused_ranks(3)
        process.kill()
        os.kill(ranks[2], signal.SIGSEGV)
        harness.finish(process)
        assert_nothing_is_left()

    event = only_event(harness.report("run.sonde"), "signal")
    assert event["ranks"] == "2" and set(stacks_by_rank(event)) == {0, 1, 2}


def test_when_the_session_is_killed_another_explains_the_crash():
    with start_paused() as process:
        ranks = paused_ranks(3)
        (session,) = parts_named("sonde-session", process)
        os.kill(session, signal.SIGKILL)
        os.kill(ranks[2], signal.SIGSEGV)
        harness.finish(process)

    data = read_report()
    assert only_event(data, "signal")["ranks"] == "2" and "session was lost" in harness.notes_of(data)
    assert_nothing_is_left()


def test_when_one_agent_is_killed_the_other_ranks_are_still_reported():
    with start_paused("--ranks-per-agent=1", "--fan-out=2") as process:
        ranks = paused_ranks(3)
        process.send_signal(signal.SIGUSR1)
        harness.wait_until(lambda: events_of(read_report(), "snapshot"), what="every agent to have joined")
        status = Path(f"/proc/{ranks[1]}/status").read_text()
        agent = int(status.split("TracerPid:")[1].split()[0])
        assert agent in parts_named("sonde-debug-agent", process)
        os.kill(agent, signal.SIGKILL)
        os.kill(ranks[2], signal.SIGSEGV)
        harness.finish(process)

    data = read_report()
    (crash,) = events_of(data, "signal")
    assert set(stacks_by_rank(crash)) == {0, 2} and crash["unanswered"] == "1"
    assert "agent of rank 1" in harness.notes_of(data)
    assert_nothing_is_left()


@pytest.mark.parametrize("victim", ["gdb", "sonde-debug-agent"])
def test_ranks_with_points_in_them_survive_the_loss_of(victim):
    where = "{}:{}".format(*marked("steps", "adds"))
    with start_paused("--trace-at", f"{where},step", "--watch", "total") as process:
        paused_ranks(3)
        harness.wait_until(lambda: len(events_of(harness.report("run.sonde"), "tracepoint")) == 5)
        for pid in parts_named(victim, process):
            os.kill(pid, signal.SIGKILL)
        assert assert_runs_to_its_end(process).returncode == 0

    data = read_report()
    assert [values_of(event, "step")[0] for event in events_of(data, "tracepoint")] == list("12345")
    assert victim.split("-")[-1] in harness.notes_of(data)


def test_a_job_that_is_killed_with_sonde_keeps_its_events_and_output():
    with start_paused() as process:
        paused_ranks(3)
        process.send_signal(signal.SIGUSR1)
        harness.wait_until(lambda: events_of(read_report(), "snapshot"), what="the snapshot")
        harness.kill_all(process)
    os.remove("run.sonde")

    data = harness.report("run.sonde")
    assert set(stacks_by_rank(only_event(data, "snapshot"))) == {0, 1, 2} and not data["run"]["complete"]


def test_a_suspended_job_goes_on_when_it_is_continued():
    with start_paused() as process:
        ranks = paused_ranks(3)
        for pid in ranks:
            os.kill(pid, signal.SIGSTOP)
        process.send_signal(signal.SIGUSR1)
        harness.wait_until(lambda: events_of(read_report(), "snapshot"), what="the snapshot")
        for pid in ranks:
            os.kill(pid, signal.SIGCONT)
        assert assert_runs_to_its_end(process).returncode == 0


def test_the_inner_form_writes_its_report_before_the_launcher_kills_the_job(mpi):
    result = harness.run([*mpi.mpirun(3), *debugging.command(build("fails", mpi, "-O2"), "here")])

    event = only_event(read_report(), "signal")
    assert values_of(event, "cells") == {0: "100", 1: "-1", 2: "100"}
    assert result.returncode not in (0, 2, 3) and event["text"] in result.stderr


def test_in_the_inner_form_sigusr1_to_the_launcher_takes_a_snapshot():
    job = [*OPENMPI.mpirun(3), *debugging.command(build("steps", OPENMPI, "-O0"), "go")]
    with harness.start(job) as process:
        paused_ranks(3)
        process.send_signal(signal.SIGUSR1)
        harness.wait_until(lambda: events_of(read_report(), "snapshot"), what="the snapshot")
        assert assert_runs_to_its_end(process).returncode == 0

    assert read_report()["run"]["complete"] and not Path("run.sonde.part").exists()
