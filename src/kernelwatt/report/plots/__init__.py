"""The report's matplotlib plots."""
