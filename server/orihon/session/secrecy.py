"""What stays out of the archive and of recall: all that involves a secret file, and the values that it held."""

import re
from collections.abc import Callable, Iterator
from itertools import filterfalse, takewhile

from orihon.session.entries import Assistant, Result, User
from orihon.session.log import Log
from orihon.session.messages import calls_of
from orihon.session.transcript import arguments_text

LEFT_OUT = "[secret]"
# A secret file holds plain values too, such as `localhost`. Taking those out everywhere would garble the archive.
_VALUE = re.compile(
    r"""
      (?:key|secret|token|pass|pwd|credential|auth)[\w.-]{0,40}["']?[ \t]*[=:][ \t]*
        (?:"([^"\n]{6,})"|'([^'\n]{6,})'|([^\s"']{6,}))
    | ://[^\s:/@]*:([^\s@]{6,})@   # The password of a URL.
    | ^([a-z0-9+/=]{40,})\r?$      # A line of a PEM block.
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SHORTEST_BEGUN, _LONGEST_SHORTENED = 4, 200  # Characters.
_PLAIN_WORD = re.compile("[a-z]{,12}")  # As in `POSTGRES_PASSWORD=postgres`.


class Secrecy:
    def __init__(self, log: Log, mask: Callable[[str], str]) -> None:
        self._log, self._mask = log, mask
        self._known = 0, log.header.secrets  # How many secret entries the log had, and all values by then.

    @property
    def values(self) -> list[str]:
        """Longest first, in case one holds another."""
        done, values = self._known
        if (count := len(self._log.secret_ids)) > done:
            texts = (text for at in self._log.secret_ids[done:count] for text in _texts(self._log, at))
            found = {match[match.lastindex or 0] for text in texts for match in _VALUE.finditer(text)}
            values = sorted({*filterfalse(_PLAIN_WORD.fullmatch, found), *values}, key=len, reverse=True)
            self._known = count, values
        return values

    def redact(self, text: str) -> str:
        """For a value that the model, the user or another command has repeated. Every line keeps its number."""
        for value in self.values:
            text = text.replace(value, LEFT_OUT)
        if self.values and "…" in text:
            *shortened, rest = text.split("…")
            text = "…".join([*map(self._without_begun_value, shortened), rest])
        return self._mask(text)

    def _without_begun_value(self, text: str) -> str:
        """A title or a command may have been shortened in the middle of a value."""
        end = text[-_LONGEST_SHORTENED:]
        for value in self.values:
            at = end.find(value[:_SHORTEST_BEGUN])
            while at >= 0 and not value.startswith(end[at:]):
                at = end.find(value[:_SHORTEST_BEGUN], at + 1)
            if at >= 0:
                return text.removesuffix(end[at:]) + LEFT_OUT
        return text

    def secret_calls(self, reply: Assistant) -> set[str]:
        """The ids of a reply's calls that may involve a secret. Only a result tells, so those without one count."""
        calls = {call["id"] for call in calls_of(reply)}
        later = (self._log.stubs.get(at) for at in range(reply.id + 1, (self._log.head or 0) + 1))
        batch = takewhile(lambda stub: stub.type != "assistant", filter(None, later)) if calls else ()
        results = list(self._log.of_type(Result, batch))
        answered = {result.call_id for result in results}
        return (calls - answered) | {result.call_id for result in results if result.outcome.secret}


def _texts(log: Log, entry_id: int) -> Iterator[str]:
    match log.read(entry_id):
        case User(attached=attached):
            yield from (each.text for each in attached if each.secret)
        case Result(outcome=outcome, call_id=call_id):
            yield outcome.text
            reply = next(log.of_type(Assistant, log.ancestry(entry_id)), None)
            yield from (arguments_text(call) for call in (calls_of(reply) if reply else ()) if call["id"] == call_id)
