import sys
from collections.abc import Callable

from grounding.core.errors import GroundingError


def run_command(main: Callable[[], int | None]) -> None:
    """Exits with the command's status. A fault that the user can mend is a message, not a traceback."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(main())
    except (GroundingError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
