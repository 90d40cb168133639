"""The papers' metrics with intervals and baselines. Run it with `python -m grounding.evaluate`."""
