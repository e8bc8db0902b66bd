"""The replay for JavaScript and TypeScript projects.

It shares the modules of the folder above, so run it with that folder on the path:

    PYTHONPATH=benchmarks/replay python -m javascript.run --help
"""
