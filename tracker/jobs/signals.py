"""Holding Ctrl-C back until a file is whole."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INSIST_SECONDS = 1.0


def stop_signals() -> list[signal.Signals]:
    """What `kill` and a closing terminal send. Under `nohup` the latter is ignored, and stays so."""
    known = (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGBREAK"))
    return [number for number in known if number and signal.getsignal(number) != signal.SIG_IGN]


@contextmanager
def deferred_interrupts() -> Iterator[list[float]]:
    """Raise KeyboardInterrupt for Ctrl-C or a stop signal only as the block ends, or if the user insists.

    The list that it yields holds the time of each signal so far, so a loop can stop once it is not empty.
    """
    pressed: list[float] = []

    def note(*_: object) -> None:
        pressed.append(time.monotonic())
        if pressed[-1] - pressed[0] > INSIST_SECONDS:  # launchers forward one press twice
            raise KeyboardInterrupt

    # Only the main thread is ever interrupted, and only it may set a handler.
    signals = (
        [signal.SIGINT, *stop_signals()] if threading.current_thread() is threading.main_thread() else []
    )
    previous = {number: signal.signal(number, note) for number in signals}
    try:
        yield pressed
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if pressed:
        raise KeyboardInterrupt
