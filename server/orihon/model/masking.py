"""Keeps keys out of everything that is stored or sent."""

from collections.abc import Sequence

MASK = "[masked key]"
SHORTEST_KEY = 8  # Local servers take any word as a key, and masking "x" or "none" would garble all output.


def real_keys(secrets: Sequence[str]) -> list[str]:
    """Longest first, in case one holds another."""
    return sorted((secret for secret in secrets if len(secret) >= SHORTEST_KEY), key=len, reverse=True)


def mask(text: str, secrets: Sequence[str]) -> str:
    """Text that is fit to store and send: it has no key, and no lone surrogate."""
    for key in real_keys(secrets):
        text = text.replace(key, MASK)
    return text if text.isascii() else text.encode(errors="replace").decode()


def begun_key_length(data: bytes, secrets: Sequence[str]) -> int:
    """How much of the end may be the start of a key. Text that is cut there would no longer be masked."""
    masker = StreamMasker(secrets)
    masker.feed(data)
    return len(masker.flush())


class StreamMasker:
    """Masks bytes that come in pieces, where a key may straddle two of them."""

    def __init__(self, secrets: Sequence[str]) -> None:
        self._keys = [key.encode() for key in real_keys(secrets)]
        self._beginnings = tuple(key[:length] for key in self._keys for length in range(1, len(key)))
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        data, self._held = self._held + data, b""
        for key in self._keys:
            data = data.replace(key, MASK.encode())
        if data.endswith(self._beginnings):
            self._held = max(filter(data.endswith, self._beginnings), key=len)
        return data.removesuffix(self._held)

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return held
