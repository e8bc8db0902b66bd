"""Runs at the start of every Python process that a test starts, by way of PYTHONPATH.

Those processes are short, and keep nearly all that they make. Searching it for garbage, while they
import and again as they exit, would take a quarter of their time.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
