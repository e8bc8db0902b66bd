"""A project's Node packages, and the JavaScript that runs their tests for us."""
