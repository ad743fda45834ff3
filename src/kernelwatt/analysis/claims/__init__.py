"""Test a study's claims, which are published results, against its records."""
