"""Cells that are forked from one server are still isolated from each other."""

import json

import psutil
from support.checkout import wait_until

SPY = """
    import json, os, subprocess, sys
    import numpy as np
    from kernelwatt import Backend

    facts = {
        "was_preloaded": "numba" in sys.modules,
        "has_leak": hasattr(np, "leak"),
        "random": np.random.random(),
        "hash": hash("text"),
        "child": subprocess.Popen(["sleep", "600"], start_new_session=True).pid,
        "stdin": sys.stdin.read(),
    }
    np.leak = 1
    %s
    import numba

    facts["cache"] = numba.config.CACHE_DIR
    facts["threads"] = numba.config.NUMBA_NUM_THREADS

    class Spy(Backend):
        outputs = ("y",)

        def run(self):
            self.y = np.arange(self.problem.n) ** 2.0

    with open(os.getcwd() + "/../facts", "a") as file:
        print(json.dumps(facts), file=file)
"""


def facts_after_run(home):
    home.skip_page()
    assert {cell["status"] for cell in home.run()} == {"ok"}
    return [json.loads(line) for line in (home.root.parent / "facts").read_text().splitlines()]


def test_cells_share_imports_but_no_state(home):
    home.squares("ceilings: false\nrepeats: 2", backends="[spy, other]")
    for name in ("spy", "other"):
        home.write(f"squares/{name}.py", SPY % "")
    (temporary := home.root.parent.parent / "tmp").mkdir(exist_ok=True)
    home.env["TMPDIR"] = str(temporary)
    home.env.pop("PYTHONHASHSEED", None)
    facts = facts_after_run(home)

    def values(name):
        return {own[name] for own in facts}

    assert (values("was_preloaded"), values("has_leak"), values("stdin")) == ({True}, {False}, {""})
    assert len(values("random")) == 4
    assert len(values("cache")) == 2  # one for each backend
    assert len(values("hash")) == 2  # one for each repeat
    assert not any(map(psutil.pid_exists, values("child")))
    assert min(cell["timing"]["phases_s"]["import"] for cell in home.cells()) > 0.03

    def servers():
        lines = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
        return [line for line in lines if str(temporary) in line]

    wait_until(lambda: not servers() and not any(temporary.glob("kw*")))


def test_a_plugin_can_set_a_variable_before_it_imports_a_library(home):
    home.squares("ceilings: false", backends="spy")
    home.write("squares/spy.py", SPY % 'os.environ["NUMBA_NUM_THREADS"] = "7"')
    [facts] = facts_after_run(home)
    assert (facts["was_preloaded"], facts["threads"]) == (False, 7)


def test_cells_run_without_servers_if_no_socket_can_be_made(home):
    home.squares("ceilings: false", backends="spy")
    home.write("squares/spy.py", SPY % "")
    (temporary := home.root / ("too long for a socket " * 6)).mkdir()
    home.env["TMPDIR"] = str(temporary)
    [facts] = facts_after_run(home)
    assert not facts["was_preloaded"]
