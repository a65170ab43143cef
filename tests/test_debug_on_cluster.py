"""Debugging across the test cluster's two nodes, as an ordinary user."""

import shlex

import pytest

import debugging
from debugging import events_of, first_line, marked, only_event, read_report, stacks_by_rank, values_of
from harness import MPICH, OPENMPI, wait_until
from test_on_cluster import LAUNCHES, await_end, report


def debugged(cluster, form, launcher, *program):
    sonde = debugging.command(sonde=cluster.sonde)
    return [*sonde, *launcher, *program] if form == "outer" else [*launcher, *sonde, *program]


def cases(*rows):
    return pytest.mark.parametrize("mpi, launch, form", rows, ids=lambda value: getattr(value, "name", value))


@cases((OPENMPI, "srun", "outer"), (MPICH, "srun", "inner"), (OPENMPI, "mpirun-over-ssh", "inner"),
       (MPICH, "mpirun-in-allocation", "outer"))
def test_a_crash_is_explained_across_nodes(cluster, mpi, launch, form):
    """With MPICH, srun leaves the other ranks waiting for the dead one, until sonde has proved that."""
    before, launcher = LAUNCHES[launch](mpi)
    result = cluster.run([*before, *debugged(cluster, form, launcher, cluster.build("fails", mpi), "here")])

    event = read_report(cluster.folder)["events"][0]
    assert result.returncode not in (0, 2, 3), result
    assert (event["ranks"], first_line(event["stack"])) == ("1", marked("fails", "crashes here"))
    assert [other["ranks"] for other in event["others"]] == ["0,2-3"] and event["tree"]["agents"] == 2
    assert values_of(event, "cells") == {0: "100", 1: "-1", 2: "100", 3: "100"}
    wait_until(lambda: not cluster.processes(), what="the job's processes to end")


@cases((MPICH, "srun", "outer"), (OPENMPI, "srun", "inner"))
def test_a_deadlock_across_nodes_is_proved_and_ends_the_job(cluster, mpi, launch, form):
    _, launcher = LAUNCHES[launch](mpi)
    result = cluster.run(debugged(cluster, form, launcher, cluster.build("fails", mpi), "hang", "all"))

    event = only_event(read_report(cluster.folder), "deadlock")
    assert (event["ranks"], sorted(event["cycle"])) == ("0-3", [0, 1, 2, 3])
    assert result.returncode == 3 and "Deadlock" in result.stderr, result
    wait_until(lambda: not cluster.processes(), what="the job's processes to end")


@cases((OPENMPI, "srun", "inner"), (MPICH, "mpirun-over-ssh", "outer"))
def test_a_healthy_job_across_nodes_leaves_only_its_report(cluster, mpi, launch, form):
    _, launcher = LAUNCHES[launch](mpi)
    cluster.run(debugged(cluster, form, launcher, cluster.build("steps", mpi))).check()

    data = read_report(cluster.folder)
    assert (data["events"], data["run"]["complete"], data["run"]["nodes"]) == ([], True, 2)
    assert {path.name for path in cluster.folder.iterdir()} == {"steps", "run.sonde", "run.json"}
    wait_until(lambda: not cluster.processes(), what="the job's processes to end")


@cases((OPENMPI, "srun", "outer"), (MPICH, "srun", "inner"))
def test_slurms_sigterm_takes_a_last_snapshot(cluster, mpi, launch, form):
    """scancel ends a job as the time limit does."""
    _, launcher = LAUNCHES[launch](mpi)
    line = shlex.join(map(str, debugged(cluster, form, launcher, cluster.build("steps", mpi), "go")))
    sbatch = ["sbatch", "--parsable", "-N", 2, "--ntasks-per-node", 2, "--output", "job.out", "--wrap", line]
    job = cluster.run(sbatch).check().stdout.strip()
    wait_until(lambda: len(list(cluster.folder.glob("go.*"))) == 4, 60, "the ranks to be ready")
    cluster.run(["scancel", job]).check()
    await_end(cluster)

    for data in (read_report(cluster.folder), report(cluster)):
        (last,) = events_of(data, "snapshot")
        assert last["cause"] == "termination" and set(stacks_by_rank(last)) == {0, 1, 2, 3}
        assert "await_file" in debugging.functions_of(stacks_by_rank(last)[0])
