"""Statistics, rankings, verdicts and CSV tables, all computed from records.

This package and `report` group records in three ways, all defined in `groups.py`. A *setting* is a
workload at one precision, with one set of parameter values and one protocol, from one origin. A
*machine* is one device in one bundle. A *series* is one backend's cells on one device, over n.

A study's *own* records are those that it measured. The others were *included* from another bundle,
whose name is in their `origin` field. Before cells are compared, all the included bundles are
merged into one origin (`merging.py`). `ranking.py` then decides every winner and every tie.

A cell whose time is in doubt is *unranked* (`unranked.py`). The report sets such cells aside before
it compares or plots cells. Only the functions that choose a size to show are given them too.
"""
