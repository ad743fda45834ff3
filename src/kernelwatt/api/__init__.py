"""The classes and checks that a workload or a plugin is written against."""
