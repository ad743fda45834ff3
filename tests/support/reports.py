"""Make a report of records, and read its page and its files."""

import csv
import html as html_module
import io
import re
from contextlib import nullcontext
from unittest import mock

from kernelwatt.report import page as page_module
from kernelwatt.report.assets import Assets
from kernelwatt.report.results import Results
from kernelwatt.report.views import energy_tables as of_energy


def page(title, records, claims=(), listings=None, *, plots=True, labels=None, baseline="", **keys):
    """Return the report's HTML. `plots=False` saves the time to draw its plots."""
    undrawn = mock.patch.object(Assets, "with_plots", lambda _, html, *rest: html)
    with nullcontext() if plots else undrawn:
        return page_module.page(title, Results(records, listings, labels, baseline), claims, **keys)


def report(records, claims=(), **keys):
    """Return the HTML and the generated text files by path, without drawing any plot."""
    files = {}
    html = page("t", records, claims, plots=False, files=files, **keys)
    return html, {name: content.decode() for name, content in files.items()}


def words(html):
    """Return the text of some HTML on one line. Users' text stays escaped."""
    bare = re.sub(
        r"(?s)<(style|script)>.*?</\1>|<small class=.brief.>.*?</small>|<[^>]+>", " ", html
    )
    return " ".join(bare.replace("&#39;", "'").split())


def text(records, claims=(), **keys):
    """Return the text of the records' report, without its plots."""
    return words(page("t", records, claims, plots=False, **keys))


def view(html, anchor):
    """Return the HTML of one of the page's views."""
    [found] = (
        own for own in html.split('<section class="view" ') if own.startswith(f'id="{anchor}"')
    )
    return found.partition(">")[2]


def svgs(html):
    """Return the text in all the page's plots and their legends."""
    return html_module.unescape(
        words("".join(re.findall(r'(?s)<div class="panels">.*?</ul>', html)))
    )


def rows(content):
    """Return the rows of a CSV file as dictionaries."""
    return list(csv.DictReader(io.StringIO(content, newline="")))


def table(files, ending, folder="tables"):
    """Return the rows of the one CSV file in this folder whose name has this ending."""
    [name] = (own for own in files if own.startswith(folder) and own.endswith(f"{ending}.csv"))
    return rows(files[name])


def energy_tables(records, make=of_energy.energy_tables):
    """Return the energy tables of all the records' problems."""
    results = Results(records)
    return [table for own in of_energy.problems(results) for table in make(own, results)]


def power_tables(records):
    """Return the power tables of all the records' problems."""
    return energy_tables(records, of_energy.power_tables)
