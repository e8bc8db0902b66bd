"""Reads test code: which tests a file defines, how they were edited, and why they skip or fail."""
