"""The views of the page, such as the overview or one workload. The page shows one at a time."""
