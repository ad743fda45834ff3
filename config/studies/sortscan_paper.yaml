# The sort and scan paper's protocol beside ours, at all 50 of its sizes: over 1,800 cells a card.
name: sortscan_paper
extends: sortscan
experiments:
  - &sweep
    workload: scan
    sizes:
      - 2^14..2^26
      - 1e4..9e4 +1e4
      - 1e5..9e5 +1e5
      - 1e6..9e6 +1e6
      - 1e7..1e8 +1e7
      - 16e6  # for the claims of a cliff
    protocol: [batch, adaptive]
    budget_s: 0.3
    timeout_s: 600
  - {<<: *sweep, workload: sort}
  - {<<: *sweep, workload: sort_by_key}
