"""Training from (media, sentence) pairs alone. Run it with `python -m grounding.train`."""
