"""All that we ask git."""
