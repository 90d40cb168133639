"""The networks. They see tensors only: no files, no text and no encoders."""
