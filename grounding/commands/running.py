import gc
import sys
from collections.abc import Callable

from grounding.core.errors import GroundingError


def run_command(main: Callable[[], int | None]) -> None:
    """Exits with the command's status. A fault that the user can mend is a message, not a traceback."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(100_000)  # importing torch makes millions of lasting objects, which the usual 700 keeps going over
    try:
        sys.exit(main())
    except (GroundingError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # and would go over once more on the way out
