"""Encoded clips, photos and sentences, from uploads or from stored arrays, and their cache."""
