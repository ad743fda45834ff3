"""Code shared by the workloads whose input is an array of keys: scan, sort and sort_by_key."""
