"""Read and validate study files and site files."""
