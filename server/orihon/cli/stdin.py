"""Reading stdin without making Ctrl-C wait for it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread


async def interruptible(read: Callable[[], bytes]) -> bytes:
    """`asyncio.to_thread` would not do: at exit, Python waits for its threads."""
    done: Future[bytes] = Future()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            done.set_result(read())
        except OSError as error:
            done.set_exception(error)

    Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(done)
