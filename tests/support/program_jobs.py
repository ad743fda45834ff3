"""Jobs for programs that are shell scripts, made without a study or a build."""

from kernelwatt.measure.programs import process
from kernelwatt.records import codec, formats
from support.records import record

ANSWER = r"sum = (\S+)"
TIMER = {"pattern": r"took (\S+) ms", "unit_s": 1e-3}
RIGHT = "echo sum = 42"
COUNT = 'echo >> "$LOG"; run=$(wc -l < "$LOG")\n'


def command(folder, script, backend="shell", **fields):
    """Return a command that runs `script` as ./program in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "program").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "program").chmod(0o755)
    made = {"backend": backend, "words": ["./program"], "launcher": [], "env": {}}
    return made | {"folder": str(folder)} | fields


def job(tmp_path, script, timer=None, check=(), launcher=(), **fields):
    """Return the job of a script that must print "sum = 42". `fields` go into its record."""
    protocol = {"name": fields.pop("protocol", "adaptive"), "version": 5}
    protocol["budget_s"] = fields.pop("budget_s", 0.01)
    fields = {"device": "CPU", "device_kind": "cpu", "n": 1, "work": 1, "output_bytes": 0} | fields
    blank = record("shell", workload="sums", protocol=protocol, **fields)
    del blank["timing"]
    if check is not None:
        check = {
            "patterns": {"sum": ANSWER},
            "reference": None,
            "reference_cache": str(tmp_path / "answers" / "reference.json"),
            "expect": {"sum": "42"},
            "rtol": 0,
            "atol": 0,
        } | dict(check)
    own = command(tmp_path / "built", script, launcher=list(launcher))
    return {
        "name": "sums-shell",
        "record": blank,
        "process": "kernelwatt.measure.programs.process",
        "program": {"command": own, "timer": timer, "check": check},
        "plugin": None,
        "compile_cache": str(tmp_path / "cache"),
        "target": {"platform": "host", "device_platform": "host", "uuid": "", "address": {}},
        "rank_gpus": [],
        "cores": 1,
        "remote": None,
        "launcher": [],
        "timeout_s": 60,
        "profiler": "",
        "timed": True,
    }


def measured(own, outcome=None):
    """Return the job's record as it would be read back from the store."""
    made = formats.stamped(own["record"] | (outcome or process.measure(own)))
    return codec.decode(codec.encode(made))
