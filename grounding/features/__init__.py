"""What the networks read: encoded clips, photos and sentences, from uploads or from stored arrays."""
