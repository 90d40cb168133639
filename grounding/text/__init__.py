"""Sentences: their words, and the things that they name."""
