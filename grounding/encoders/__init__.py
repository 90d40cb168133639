"""The frozen models that turn pixels and text into vectors, and the cache of their output."""
