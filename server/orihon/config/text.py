"""Text files as people save them."""

import io
import json
from pathlib import Path

from orihon.errors import UserError

# Far above any settings, instruction or skill file, and small enough to refuse a stray log at once.
MAX_BYTES = 1024 * 1024


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, without its BOM and with `\\n` line ends."""
    try:
        if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
            raise UserError(f"{path} is not a regular file. Replace it with one, or remove it.")
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise UserError(f"{path} is larger than {max_bytes // 1024:,} KB. Shorten it.")
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
