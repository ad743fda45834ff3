"""What the audit finds reaches the records, the console, cells.csv and the exit status."""

import csv

import pytest

pytestmark = pytest.mark.slow

PROBLEM = """
    from functools import cached_property
    import numpy as np
    from kernelwatt import Problem, close_to

    class Logs(Problem):
        unit = "number"
        check = close_to(lambda problem: np.log1p(problem.x).sum())
        x = cached_property(lambda self: np.linspace(1, 9, self.n))
"""
BACKEND = """
    import functools, os, time
    import numpy as np
    from kernelwatt import Backend

    cached = functools.cache(lambda problem: np.log1p(problem.x).sum())

    class Case(Backend):
        outputs = ("y",)
        {}
        def run(self):
            self.y = {}
"""
EARLY = "def upload(self): self.logs = np.log1p(self.problem.x)"
# It crashes on the audit's inputs. Without the sleep, one preemption in its first run would look
# like hidden work, which a crashed audit cannot rule out.
FUSSY = "(time.sleep(0.005) if self.problem.x[0] == 1 else os.abort()) or "
BACKENDS = {
    "plain": ("", "np.log1p(self.problem.x).sum()"),
    "fussy": ("", FUSSY + "np.log1p(self.problem.x).sum()"),
    "early": (EARLY, "self.logs.sum()"),
    "declared": (f"prepares = 'a <b>table'\n        {EARLY}", "self.logs.sum()"),
}


def test_a_likely_fault_is_unranked_and_a_certain_one_is_wrong(home):
    home.write("logs/problem.py", PROBLEM)
    for name, parts in BACKENDS.items():
        home.write(f"logs/{name}.py", BACKEND.format(*parts))
    home.study(plugins="logs", workload="logs", sizes="5e4", precisions="f64")
    formats = {cell["backend"]: cell["format"] for cell in home.run()}
    assert formats == {"plain": 1, "fussy": 1, "declared": 1, "early": 3}
    assert "crashed or ran out of time in its audit" in home.output
    assert "computes self.logs from its input in upload" in home.output
    with (home.root / "reports/t/cells.csv").open(newline="") as file:
        ranked = {row["backend"]: (row["status"], row["ranked"]) for row in csv.DictReader(file)}
    assert ranked == {name: ("ok", str(name != "early")) for name in BACKENDS}
    page = (home.root / "reports/t/index.html").read_text()
    assert "a &lt;b&gt;table" in page
    assert "Ranking by total time" in page

    home.skip_page()
    home.write("logs/memo.py", BACKEND.format("", "cached(self.problem)"))
    [memo] = home.run(expect=1)
    assert (memo["status"], "timing" in memo) == ("wrong", False)
    assert "the cache of cached" in memo["reason"]
