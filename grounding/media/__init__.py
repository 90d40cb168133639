"""Files to upright pictures with true times. Nothing here imports torch, so decoder processes start fast."""
