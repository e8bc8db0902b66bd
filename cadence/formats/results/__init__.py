"""What runs produce: journals, shards, reports and SUMMARYs."""
