"""Zhang et al., "Counterfactual Contrastive Learning for Weakly-Supervised Vision-Language Grounding".

In the paper's order: `network` (3.1); `pretraining`, `critical`, `contrastive` and `losses` (3.2); `strategies` and
`banks` (3.3); `vgn`, `ign` and their `layers` (3.4).
"""
