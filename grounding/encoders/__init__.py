"""The frozen models that turn pixels and text into vectors."""
