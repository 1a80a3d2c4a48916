"""How the stack speaks to the operator."""

import sys
from contextlib import suppress


class StackError(Exception):
    """Something could not be installed or started. The message names the cause."""


def say(message: str) -> None:
    # A closed terminal must not stop the servers from being watched.
    with suppress(OSError):
        sys.stderr.write(f"{message}\n")
        sys.stderr.flush()
