"""Read a GPU's energy counter and power sensor."""
