"""Shi et al., "Not All Frames Are Equal": `network` scores regions, and `losses` has sections 3.1 to 3.4."""
