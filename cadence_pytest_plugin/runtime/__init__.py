"""What works in any Python process, a test's child processes and mutants included."""
