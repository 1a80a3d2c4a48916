import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def until_signalled() -> Iterator[None]:
    """End the block quietly at Ctrl-C, SIGTERM or a closed terminal. For a command's outermost block."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, _interrupt)
    try:
        yield
    except KeyboardInterrupt:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)


def _interrupt(number: int, frame: FrameType | None) -> None:
    # An impatient second Ctrl-C must not cut short the clean-up after the first.
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt
