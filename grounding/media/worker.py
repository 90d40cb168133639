"""The child's side of `isolation`: runs pickled generators and sends back what they yield."""

import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress

from grounding.core.errors import GroundingError


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when we stop
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not corrupt the replies

    def reply(kind: str, value: object) -> None:
        pickle.dump((kind, value), replies)
        replies.flush()

    while True:
        generator, arguments = pickle.load(sys.stdin.buffer)
        try:
            for item in generator(*arguments):
                reply("item", item)
            reply("done", None)
        except GroundingError as error:
            reply("error", error)
        except BrokenPipeError:
            raise
        except Exception:
            traceback.print_exc()
            reply("error", GroundingError("The file could not be decoded. Save it again as MP4 or JPEG."))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        serve()
