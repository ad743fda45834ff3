"""A study's title, labels and baseline, a plugin's own section and the history, in whole runs."""

import pytest
from support.plugins import BACKEND
from support.reports import view, words

pytestmark = pytest.mark.slow

SECTION = """
    from wording import LEAD

    def section(cells, report):
        report.text(f"{LEAD} {len(cells)} cells")
"""


def shown(home, anchor):
    return words(view((home.root / "reports/t/index.html").read_text(), anchor))


def test_changing_what_the_report_says_measures_nothing(home):
    home.squares("ceilings: false")
    home.write("squares/other.py", BACKEND)
    home.write("squares/report.py", "raise RuntimeError('a script of its own, never imported')")
    assert len(home.run()) == 2
    assert "missing" not in home.output + shown(home, "workload-squares")

    home.study("ceilings: false\ntitle: My <paper>\nlabels: {Plain: Plain NumPy}\nbaseline: plain")
    home.write("squares/report.py", SECTION)
    home.write("squares/wording.py", "LEAD = 'Compared'")
    assert home.run() == []
    assert shown(home, "overview").startswith("My &lt;paper&gt;")
    assert "Speed-up over Plain NumPy" in shown(home, "workload-squares")
    assert "Compared 2 cells" in shown(home, "workload-squares")
    assert (
        "kwspeedup:squares/other"
        in (home.root / "reports/t/generated/latex/macros.tex").read_text()
    )

    home.write("squares/wording.py", "LEAD = 1 / 0")
    assert home.run() == []
    assert "The section of squares is missing: wording.py:1: ZeroDivisionError" in home.output

    home.edit("squares/other.py", "** 2.0", "** 2.0 + 0")
    assert len(home.run()) == 1
    assert "runs 1 to 2" in shown(home, "history")
    assert "squares/other.py changed" in shown(home, "history")
