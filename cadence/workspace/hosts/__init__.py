"""The settings files of the programs that host a coding agent."""
