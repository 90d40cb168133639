"""From features to what a model reads: short lists of windows and boxes, their graphs, and bags of regions."""
