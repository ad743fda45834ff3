"""Statistics, rankings, verdicts and CSV tables, all computed from records."""
