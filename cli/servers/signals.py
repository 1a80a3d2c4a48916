import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType


@contextmanager
def until_signalled() -> Iterator[None]:
    """End the block quietly at Ctrl-C, SIGTERM or a closed terminal. Later signals do not disturb the clean-up."""
    signalled = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal signalled
        if not signalled:
            signalled = True
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        if not signalled:
            for number, handler in before.items():
                signal.signal(number, handler)
