"""Files that released versions stored still open.

A profile is of examples/heat.c: 2,500 steps on two ranks. A debugging run is of programs/reported.c, which
deadlocks on four ranks after a tracepoint and a breakpoint.
"""

import shutil

import pytest

from harness import ROOT, SONDE, report, run

FIXTURES = ROOT / "tests" / "fixtures"
DEBUGGING_RUNS = sorted(FIXTURES.glob("debugging-*"))
PROFILES = sorted(set(FIXTURES.iterdir()) - set(DEBUGGING_RUNS))


def open_copy(fixture):
    if fixture.is_dir():
        shutil.copytree(fixture, "run.sonde.part")
    else:
        shutil.copy(fixture, "run.sonde")
    run([SONDE, "analyze", "run.sonde"]).check()
    return report("run.sonde")


@pytest.mark.parametrize("fixture", PROFILES, ids=lambda path: path.name)
def test_a_stored_profile_opens_whole(fixture):
    data = open_copy(fixture)
    assert data["run"]["command"] == ["mpirun", "-n", "2", "./heat"] and data["run"]["complete"]
    (exchange,) = [call for call in data["calls"] if call["name"] == "MPI_Sendrecv"]
    # Each rank makes two calls a step, and one of them has a neighbour to send 512 doubles to.
    assert (exchange["count"], exchange["bytes_sent"]) == (2 * 2 * 2500, 2 * 2500 * 512 * 8)
    assert (data["outlier"]["rank"], data["outlier"]["at"]["function"]) == (1, "cooled")
    assert any("MPI_Sendrecv(" in line["source"] for line in data["lines"])
    second = report("run.sonde", "--from", 1, "--to", 2)
    assert second["selection"]["main_thread_seconds"] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("fixture", DEBUGGING_RUNS, ids=lambda path: path.name)
def test_a_stored_debugging_run_opens_whole(fixture):
    data = open_copy(fixture)
    assert data["run"]["command"][1:] == ["-n", "4", "./reported", "deadlock"]
    assert (data["run"]["exit_code"], data["run"]["complete"], data["run"]["notes"]) == (3, True, [])
    assert [event["kind"] for event in data["events"]] == 8 * ["tracepoint"] + ["breakpoint", "deadlock"]
    assert data["events"][7]["stack"][0]["function"] == "relax" and data["events"][-1]["cycle"] == [0, 1, 2]
    assert [(row["ranks"], row["text"]) for row in data["output"]] == [
        ("0", "leading plate\n"), ("1-3", "working on plate\n")]
    assert "MPI_Recv(&token" in run([SONDE, "report", "run.sonde"]).check().stdout
