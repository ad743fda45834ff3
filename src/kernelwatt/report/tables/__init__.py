"""The report's tables as HTML, CSV and LaTeX."""
