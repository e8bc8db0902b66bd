"""Reviews by a model: the questions, the services that answer them, and the rounds."""
