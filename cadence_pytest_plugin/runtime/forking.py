"""Starts a fork of the process that runs the tests."""

import os
import warnings


def fork() -> int:
    """`os.fork`, without Python's warning of other threads, which a project may make an error.

    If those threads matter, the control run shows it.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return os.fork()
