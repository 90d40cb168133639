class GroundingError(Exception):
    """Something that the user can put right. The message names the cause and is safe to show."""


class SetupError(GroundingError):
    """A fault of the machine, such as a full disk. It would fail every input, so no single one is blamed for it."""
