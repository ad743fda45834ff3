"""A table as data (`table.py`), and the code that writes it as HTML, CSV and LaTeX."""
