"""Helpers for tests of `sonde debug` and `sonde attach`."""

import json
from pathlib import Path

import harness

OUTPUTS = ("-o", "run.sonde", "-o", "run.json")


def command(*words, sonde=harness.SONDE):
    """The words that debug into run.sonde and run.json."""
    return [sonde, "debug", "--offline", *OUTPUTS, *words]


def read_report(folder="."):
    """The parsed run.json, or None if there is none yet."""
    path = Path(folder) / "run.json"
    return json.loads(path.read_text()) if path.exists() else None


def debug(*words, **options):
    """Debugs with harness.run's options. Gives the Result and the parsed JSON.

    Fails the test if no JSON was written; the exit status is for the test to judge.
    """
    folder = Path(options.get("cwd") or ".")
    (folder / "run.json").unlink(missing_ok=True)
    result = harness.run(command(*words), **options)
    data = read_report(folder)
    assert data, f"no report was written: {result!r}"
    return result, data


def ranks_of(text):
    """The set that "0-3,8" means."""
    ends = [part.split("-") for part in text.split(",") if part]
    return {rank for pair in ends for rank in range(int(pair[0]), int(pair[-1]) + 1)}


def events_of(data, kind):
    return [event for event in (data or {}).get("events", []) if event["kind"] == kind]


def only_event(data, kind):
    assert [event["kind"] for event in data["events"]] == [kind], data["events"]
    return data["events"][0]


def functions_of(stack):
    return [frame["function"] for frame in stack]


def first_line(stack):
    """The file's name and the line of the innermost frame of the user's that has them."""
    frame = next(frame for frame in stack if frame["file"] and frame["role"] == "user")
    return Path(frame["file"]).name, frame["line"]


def marked(source, marker):
    """What first_line gives for the line of a program that holds `marker`."""
    return harness.source_path(source).name, harness.line_of(source, marker)


def values_of(event, name):
    """A variable's text on each rank that has it."""
    return {rank: row["value"] for row in event["values"] if row["name"] == name
            for rank in ranks_of(row["ranks"])}


def stacks_by_rank(event):
    stacks = {rank: event["stack"] for rank in ranks_of(event["ranks"])}
    stacks.update({rank: other["stack"] for other in event["others"] for rank in ranks_of(other["ranks"])})
    return stacks
