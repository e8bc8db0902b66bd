"""Confinement by the Linux kernel: Landlock, and a supervisor of system calls beside it."""
