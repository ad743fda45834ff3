"""Read a study file, validate it and expand it to cells."""
