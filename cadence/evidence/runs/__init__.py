"""Stage 3: runs tests on variants of the tree, and records what they did. It judges nothing."""
