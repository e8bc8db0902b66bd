"""One module for each thing that a hook may object to, or tell the agent."""
