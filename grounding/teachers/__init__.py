"""Training-free rules. They make targets that cost no label, and are scored beside the models. They never answer."""
