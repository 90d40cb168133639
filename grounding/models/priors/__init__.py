"""Our additions to the papers' networks: the frozen encoders' starting scores, linking and calibration."""
