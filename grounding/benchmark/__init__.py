"""The product against a plain pipeline, in one run. Run it with `python -m grounding.benchmark`."""
