"""What the commands share. Nothing here imports torch, so `--help` answers at once."""
