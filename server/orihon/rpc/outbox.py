"""Events on their way to the client. They go out in bursts, with neighbouring deltas joined."""

import asyncio

import msgspec

from orihon.rpc.framing import Output
from orihon.rpc.wire import EVENT
from orihon.session.events import DeltaEvent, Event
from orihon.session.text import well_formed

BURST_SECONDS = 0.012  # Under a frame.


class Outbox:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._events: list[Event] = []
        self._timer: asyncio.TimerHandle | None = None

    def send(self, event: Event) -> None:
        last = self._events[-1] if self._events else None
        if (
            isinstance(event, DeltaEvent)
            and isinstance(last, DeltaEvent)
            and (event.session_id, event.channel) == (last.session_id, last.channel)
        ):
            last.text += event.text
        else:
            self._events.append(event)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(BURST_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        events, self._events, self._timer = self._events, [], None
        if events:
            self._output.write(b"".join(map(_framed, events)))


def _framed(event: Event) -> bytes:
    params = well_formed(msgspec.to_builtins(event))
    body = msgspec.json.encode({"jsonrpc": "2.0", "method": EVENT, "params": params})
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
