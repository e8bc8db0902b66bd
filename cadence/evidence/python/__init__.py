"""The Python front end: all that reads Python text. It starts no process."""
