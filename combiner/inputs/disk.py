"""Reading the text of an input file."""

import os
from pathlib import Path

from combiner.atomic import protect
from combiner.errors import Location, input_error

MOST_BYTES = 10_000_000
MOST_TABLE_BYTES = 50_000_000


def read_text(path: str | Path, most_bytes: int = MOST_BYTES) -> str:
    """The text of a UTF-8 file."""
    protect(path)
    try:
        if os.stat(path).st_size > most_bytes:
            raise input_error(f"the file is larger than {most_bytes // 10**6} MB", "Split it", Location(str(path)))
        with open(path, encoding="utf-8-sig") as stream:
            return stream.read()
    except UnicodeDecodeError as error:
        where = Location(str(path), error.object[: error.start].count(b"\n") + 1)
        raise input_error("the file's encoding is not UTF-8", "Save it as UTF-8", where) from None
    except OSError as error:
        raise input_error(
            f"the file cannot be read ({error.strerror})", "Check the path", Location(str(path))
        ) from None
