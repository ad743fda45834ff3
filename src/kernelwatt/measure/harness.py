"""The version of the harness, which is all the Python that measures a backend.

Records are named by the code of the workload and the backend, and by this number. A test fails
when the harness's code changes, until someone raises the number or confirms that no measurement
can change. CONTRIBUTING.md says how.
"""

VERSION = 5
"""Stored as `protocol.version`. Raising it makes every stored record stale."""
