"""Read a text file line by line, after checking its encoding and its length."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import BinaryIO, TextIO

from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.runtime.task import checkpoint, report

BLOCK = 1 << 22
SPARE_LINES = 10_000  # for headers and comments
MAX_LINE_LENGTH = 4_000_000
SAMPLE_BYTES = 20_000_000  # a table of numbers may have its first accent far down
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Given every code page, chardet garbles more short tables.
CODE_PAGES = ("cp1250", "cp1251", "cp1252", "gb18030", "cp932", "cp949")


class TextFile:
    """Decode a file in the given encoding, or in the one that chardet finds."""

    def __init__(self, file: BinaryIO, encoding: str | None) -> None:
        import chardet

        self._file, self._size = file, file.seek(0, io.SEEK_END)
        file.seek(0)
        found = encoding or chardet.detect(
            file.read(min(self._size, SAMPLE_BYTES)),
            max_bytes=SAMPLE_BYTES,
            include_encodings=UNICODE + CODE_PAGES,
            compat_names=False,
        ).get("encoding")
        self.encoding = "utf-8" if found in (None, "ascii", "utf-8-sig") else str(found)
        message = (
            f"The file is not Unicode, and is read as {found}. If letters look wrong, choose "
            "another encoding (--encoding), or save the file as UTF-8."
        )
        is_guess = not encoding and found in CODE_PAGES
        self.diagnostics = (Diagnostic("encoding", message),) if is_guess else ()

    def blocks(self) -> Iterator[str]:
        """Yield the text from the start, in large pieces."""
        with self._opened() as stream:
            while block := stream.read(BLOCK):
                checkpoint()
                if "\0" in block:
                    raise InputError(
                        "The file has NUL bytes, so it is not text, nor in any other format that "
                        "can be read. Save the table as CSV."
                    )
                yield block

    def lines(self) -> Generator[str, None, None]:
        """Yield the lines from the start. All but the last end in a line feed."""
        with self._opened() as stream:
            while block := stream.readlines(BLOCK // 16):
                block[-1] = block[-1].removesuffix("\x1a")  # DOS's end of file
                yield from block

    def report(self) -> None:
        report("Reading", self._file.tell() / max(self._size, 1))

    @cached_property
    def line_count(self) -> int:
        """Count the non-blank lines roughly, and refuse one that is too long to be parsed."""
        count, open_line = 0, 0
        for text in self.blocks():
            count += text.count("\n") - text.count("\n\n")
            open_line = len(text) - text.rfind("\n") if "\n" in text else open_line + len(text)
            if open_line > MAX_LINE_LENGTH:
                raise InputError(
                    f"A line is longer than the limit of {MAX_LINE_LENGTH:,} characters."
                )
        return count

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        self._file.seek(0)
        try:
            stream = io.TextIOWrapper(self._file, self.encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {self.encoding!r}. Try utf-8 or cp1252."
            ) from None
        try:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
        except UnicodeError:
            raise InputError(
                f"This is not {self.encoding} text. Give its encoding (--encoding), "
                "or save the table as CSV in UTF-8."
            ) from None
        finally:
            if not self._file.closed:
                stream.detach()
