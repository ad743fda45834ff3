"""A plot as data (`plot.py`), and the code that draws it with matplotlib."""
