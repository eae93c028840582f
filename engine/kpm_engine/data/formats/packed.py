"""Unpack a compressed file, or the table in a zip archive, within the limit on size."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, cast

from kpm_engine.data.formats.archives import BLOCK
from kpm_engine.data.formats.limits import check_bytes
from kpm_engine.runtime.messages import InputError, quoted_list
from kpm_engine.runtime.task import checkpoint

UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
KEPT_IN_MEMORY = 64_000_000
NOT_TABLES = ("readme", "license", "licence", "index", "sample_submission")


@contextmanager
def unpacked(stream: IO[bytes]) -> Iterator[BinaryIO]:
    """Copy a stream to where it can be read again. Its stated size is not trusted."""
    with stream, SpooledTemporaryFile(KEPT_IN_MEMORY) as copy:
        while block := stream.read(BLOCK):
            checkpoint()
            copy.write(block)
            check_bytes(copy.tell(), unpacked=True)
        yield cast(BinaryIO, copy)


def tables_in(archive: zipfile.ZipFile, endings: tuple[str, ...]) -> list[str]:
    """List the members that may be tables: training rows first, and then the largest."""
    sizes = {
        member.filename: member.file_size
        for member in archive.infolist()
        if not member.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in member.filename.split("/"))
    }
    paths = {name: PurePosixPath(name.casefold()) for name in sizes}
    names = [n for n, p in paths.items() if p.suffix[1:] in endings and p.stem not in NOT_TABLES]
    if not names and len(sizes) != 1:
        raise InputError(f"This archive holds no table, only {quoted_list([*sizes]) or 'folders'}.")
    return sorted(
        names or sizes,
        key=lambda n: ("train" not in paths[n].name, "test" in paths[n].name, -sizes[n]),
    )
