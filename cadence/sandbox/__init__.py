"""Runs code that nobody meant to run, such as the base and mutants, where it can do no harm."""
