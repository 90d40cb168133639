"""Annotation files to rows of (media, sentence), with labels only for evaluation."""
