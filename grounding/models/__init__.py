"""The three networks, their proposals and graphs, and their checkpoints."""
