"""A DRAFT's examples, as a Python file of tests."""
