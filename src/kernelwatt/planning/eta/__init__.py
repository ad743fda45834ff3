"""Forecast how long a run will take, from the records of earlier runs."""
