"""Whether the suite stays whole: no new failure, and no old test lost or bent."""
