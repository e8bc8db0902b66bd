"""Turns pytest's hooks into the events of a journal. It judges nothing."""
