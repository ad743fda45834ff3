"""The HTML report, with its plots, CSV tables and LaTeX files."""
