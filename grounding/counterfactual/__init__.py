"""Section 3.3 of the CCL paper. Training and the explanations both run this code."""
