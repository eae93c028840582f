"""Read a text file line by line, after checking its encoding and its length."""

import codecs
import io
import re
from collections.abc import Generator
from typing import BinaryIO

from kpm_engine.data.formats.limits import MAX_ROWS, check_shape
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.runtime.task import checkpoint, report

BLOCK = 1 << 22
SPARE_LINES = 10_000  # for headers and comments
MAX_LINE_LENGTH = 4_000_000
SAMPLE_BYTES = 1 << 18
CODE_PAGES = {"cp1252": "Western", "cp1251": "Cyrillic", "gb18030": "Chinese", "cp932": "Japanese"}
# In order of preference. Given every code page, charset-normalizer garbles short Western files.
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *CODE_PAGES]
# charset-normalizer's "chaos": under 0.2 in prose, up to 2 in tables, 4 in misread UTF-16.
MAX_CHAOS = 3.0
_ASCII = rb"[\t\n\r -~]"
_LONG_ASCII_RUN = re.compile(rb"(?<!%b)(%b{64})%b+(%b{64})" % ((_ASCII,) * 4))


class TextFile:
    """Decode a file in the given encoding, or in the one that charset-normalizer finds."""

    def __init__(self, file: BinaryIO, encoding: str | None, is_one_line: bool = False) -> None:
        """`is_one_line` lifts the limit on a line, for a format that needs no line breaks."""
        self._file, self._is_one_line = file, is_one_line
        self._size = file.seek(0, io.SEEK_END)
        try:
            self.encoding = (
                _checked_encoding(encoding) if encoding else _detect_encoding(_sample(file))
            )
            self.line_count = self._count_lines()
        except UnicodeError:
            kind = f"{encoding} text" if encoding else "a text file"
            raise InputError(
                f"This is not {kind}, or it is corrupt. Save the table as CSV."
            ) from None
        self.diagnostics: tuple[Diagnostic, ...] = ()
        if not encoding and self.encoding in CODE_PAGES:
            message = (
                f"The file is not Unicode, and is read as {self.encoding} "
                f"({CODE_PAGES[self.encoding]}). If letters look wrong, choose another encoding "
                "(--encoding), or save the file as UTF-8."
            )
            self.diagnostics = (Diagnostic("encoding", message),)

    def lines(self) -> Generator[str, None, None]:
        """Yield the lines from the start. All but the last end in a line feed."""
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

    def _count_lines(self) -> int:
        """Count the non-blank lines roughly, and refuse a huge file before it is parsed."""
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
            if open_line > MAX_LINE_LENGTH and not self._is_one_line:
                raise InputError(
                    f"A line is longer than the limit of {MAX_LINE_LENGTH:,} characters."
                )
            if count > MAX_ROWS + SPARE_LINES:
                check_shape(count, 1)
        decoder.decode(b"", final=True)
        return count


def _detect_encoding(sample: bytes) -> str:
    """Return the name of the most likely encoding. Raise `UnicodeError` if none fits."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=MAX_CHAOS)
    chaos = {
        codecs.lookup(name).name: match.chaos
        for match in matches
        for name in match.could_be_from_charset
    }
    if not chaos:
        raise UnicodeError
    # Not `matches.best()`: it takes UTF-8 with few words, and cp1252's "°C", for Chinese.
    return min(chaos, key=lambda name: (name != "utf-8", chaos[name], ENCODINGS.index(name)))


def _sample(file: BinaryIO) -> bytes:
    """Return the file's first bytes, leaving out the middle of each long run of ASCII.

    charset-normalizer looks at a few short pieces, and would miss a rare accent among numbers.
    """
    file.seek(0)
    sample = b""
    while block := file.read(SAMPLE_BYTES):
        checkpoint()
        if len(sample) >= SAMPLE_BYTES:
            # Cut between characters: at a multiple of four bytes, after a space, comma or the like.
            ends = range(SAMPLE_BYTES, 0, -4)
            return sample[: next((end for end in ends if sample[end - 1] < ord("0")), 0)]
        sample = _LONG_ASCII_RUN.sub(rb"\1\2", sample + block)
    return sample


def _checked_encoding(encoding: str) -> str:
    """Return the name if Python has a text encoding of that name, and refuse it otherwise."""
    try:
        b"".decode(encoding)
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    return encoding
