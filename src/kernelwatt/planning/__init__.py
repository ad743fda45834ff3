"""Expand a study into cells, name each cell's record, and decide what must be measured."""
