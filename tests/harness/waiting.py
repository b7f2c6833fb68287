"""Waiting for something that another process or thread will bring about."""

import time

PATIENCE = 60  # Seconds. Only a failing test waits this long.


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Return the first true value of `condition()`. `what` may be a function, called on failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.005)
    return value
