"""Stage 2: which tests are linked to which criteria."""
