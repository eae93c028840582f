"""A text file's lines, once its encoding and length have been checked."""

import codecs
import io
from collections.abc import Generator
from typing import BinaryIO

from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint, report
from kpm_engine.tables.limits import MAX_ROWS, check_shape

BLOCK = 1 << 22
SPARE_LINES = 10_000  # for headers and comments
LONGEST_LINE = 4_000_000


class Text:
    def __init__(self, file: BinaryIO, encoding: str | None) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        for candidate in [_known(encoding)] if encoding else self._likely_encodings():
            self.encoding = candidate
            try:
                self.line_count = self._count_lines()
                break
            except UnicodeError:
                continue
        else:
            kind = f"{encoding} text" if encoding else "a text file"
            raise InputError(f"This is not {kind}, or it is corrupt. Save the table as CSV.")

    def lines(self) -> Generator[str, None, None]:
        """Each ends in a line feed, but for the last."""
        self._file.seek(0)
        stream = io.TextIOWrapper(self._file, self.encoding)
        try:
            first = stream.readline()
            yield first.removeprefix("\ufeff")
            while block := stream.readlines(BLOCK // 16):
                block[-1] = block[-1].removesuffix("\x1a")  # DOS's end of file
                yield from block
        finally:
            if not self._file.closed:
                stream.detach()

    def report(self) -> None:
        report("Reading", self._file.tell() / max(self._size, 1))

    def _likely_encodings(self) -> list[str]:
        self._file.seek(0)
        start = self._file.read(200)
        if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
            return ["utf-32"]
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return ["utf-16"]
        for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
            if high_bytes.count(0) > 0.8 * len(high_bytes) > 2:
                return [encoding]
        return ["utf-8", "cp1252"]

    def _count_lines(self) -> int:
        """Those that are not blank, roughly. Nothing is kept, so a huge file is refused early."""
        self._file.seek(0)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        count, open_line = 0, 0
        while block := self._file.read(BLOCK):
            checkpoint()
            text = decoder.decode(block)
            if "\0" in text:
                raise UnicodeError
            end = "\n" if "\n" in text else "\r"
            ends = text.count(end)
            count += ends - text.count(end * 2) - text.count("\n\r\n") - text.count("\r\r\n") // 2
            open_line = len(text) - text.rfind(end) if ends else open_line + len(text)
            if open_line > LONGEST_LINE:
                raise InputError(f"A line is longer than the limit of {LONGEST_LINE:,} characters.")
            if count > MAX_ROWS + SPARE_LINES:
                check_shape(count, 1)
        decoder.decode(b"", final=True)
        return count


def _known(encoding: str) -> str:
    try:
        b"".decode(encoding)
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    return encoding
