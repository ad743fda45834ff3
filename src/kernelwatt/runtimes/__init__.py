"""The platforms that backends run on. Each folder with a `platform.py` is one platform."""
