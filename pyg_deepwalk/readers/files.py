"""Opening plain and compressed files, and naming what goes wrong on the way."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.memory import available_bytes, require_memory
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.output import one_line, user_path
from pyg_deepwalk.io.sizes import TOO_LARGE

HEAD_LINES = 500
#: No table has a line this long, and ``head`` cuts one here.
LONG_LINE = 1 << 22
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_COMPRESSED = (*_CODECS, ".xz", ".zip")
# Ordinary data shrinks to no less than a hundredth.
_USUAL_EXPANSION = 100
# Roughly the memory that each byte takes once read: more where it ends a field or opens an XML tag.
_COST = np.full(256, 2)
_COST[list(b" \t\r\n,;|")], _COST[ord("<")] = 20, 200
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# Read as delimited text, these would give a wrong graph or a puzzling message.
_FOREIGN = r"\.(xls|ods|jsonl?|gml|gexf|dot|net|mat|np[yz]|pt|pkl|feather|orc|avro|tar|tgz|7z)"
_PARTITION = re.compile(r"([^/=]+)=(?:__HIVE_DEFAULT_PARTITION__|([^/]*))/")


@dataclass(frozen=True)
class File:
    """A user's file. A workbook, and a folder of parts as Spark writes it, are read as one table.

    Attributes:
        path: Where it is.
        encoding: Its encoding, if it is text.
        sheet: The sheet to read, if it is a workbook.
    """

    path: Path
    encoding: str = "utf-8"
    sheet: int | str | None = None

    @classmethod
    def at(cls, path: StrPath, encoding: str, sheet: int | str | None = None) -> "File":
        is_workbook = (suffix := Path(path).suffix.lower()) == ".xlsx"
        file = cls(user_path(path), "utf-8" if is_workbook else codecs.lookup(encoding).name, sheet)
        if not file.path.exists():
            raise InputError(f"{path} does not exist. Check its name and folder.")
        if not file.path.is_file() and not file.parts:
            raise InputError(f"{path} is a pipe, or a folder without part files. Name a file.")
        if sheet is not None and not is_workbook:
            raise InputError(f"{path} is no .xlsx workbook, so it has no sheets. Drop --sheet.")
        if file.path.is_file() and suffix in _COMPRESSED:
            file._check_expansion()
        return file

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        """The extension beneath any compression, in lower case."""
        if self.parts:
            return ".parquet" if self.path.suffix.lower() == ".parquet" else self.parts[0].suffix
        suffix = self.path.suffix.lower()
        if suffix == ".xlsx":
            return ".csv"
        if suffix == ".zip":
            with self._explained(), zipfile.ZipFile(self.path) as archive:
                return Path(self._only_member(archive)).suffix.lower()
        return Path(self.path.stem).suffix.lower() if suffix in (*_CODECS, ".xz") else suffix

    @cached_property
    def parts(self) -> list["File"]:
        """A folder's parts. As in Arrow and Spark, a name that starts with _ or . is no data."""
        found = sorted(self.path.rglob("*")) if self.path.is_dir() else []
        found = [p for p in found if not re.search("(^|/)[._]", self._inside(p)) and p.is_file()]
        named = all(path.name.startswith("part") or path.suffix == ".parquet" for path in found)
        wanted = named or self.path.suffix.lower() == ".parquet"
        parts = (File.at(path, self.encoding) for path in found if wanted)
        return [part for part in parts if not part._is_empty()]

    def partitions(self) -> dict[str, list[str]]:
        """Returns each key in folder names such as ``day=7``, with its value for each part."""
        found = [dict(_PARTITION.findall(self._inside(part.path))) for part in self.parts]
        keys = dict.fromkeys(key for each in found for key in each)
        return {key: [unquote(each.get(key, "")) for each in found] for key in keys}

    def _inside(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def _is_empty(self) -> bool:
        with self.binary() as stream:
            return not stream.read(1)

    @cached_property
    def _as_text(self) -> pa.Buffer | None:
        """A workbook's table, or a folder's lines for the readers that cannot go part by part."""
        if self.path.suffix.lower() == ".xlsx":
            from pyg_deepwalk.readers.workbooks import sheet_as_csv

            with self.parsed_as("a workbook"):
                return pa.py_buffer(sheet_as_csv(self.path, self.sheet).encode())
        buffer = pa.BufferOutputStream()
        for part in self.parts:
            with part.binary() as stream:
                buffer.write(stream.read().removesuffix(b"\n") + b"\n")
            require_memory(2 * buffer.tell(), f"The parts of {self}", TOO_LARGE)
        return buffer.getvalue() if self.parts else None

    def refuse_foreign(self) -> None:
        if re.fullmatch(_FOREIGN, self.suffix):
            raise InputError(f"{self}: {self.suffix} files are not read. Save the table as CSV.")

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """Yields the uncompressed bytes as a stream."""
        if self._as_text is not None:
            yield pa.BufferReader(self._as_text)
            return
        with self._opened() as (stream, _):
            yield stream

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.binary() as stream:
            yield io.TextIOWrapper(stream, encoding, newline="")

    @contextmanager
    def native_utf8(self) -> Iterator[pa.NativeFile]:
        """Yields the text as UTF-8 in a stream that Arrow can read without calling Python.

        Arrow reads ahead on a thread of its own. Where that thread needs the GIL, a read that ends
        early, as at a faulty row, can deadlock.
        """
        if self.encoding.startswith("utf-8") and self.path.suffix.lower() not in (".zip", ".xz"):
            with self.binary() as stream:
                yield stream
            return
        buffer = pa.BufferOutputStream()
        with self.text() as text:
            while block := text.read(1 << 20):
                buffer.write(block.encode())
        yield pa.BufferReader(buffer.getvalue())

    def head(self) -> list[str]:
        """Returns the first lines. One that is cut at ``LONG_LINE`` characters is the last."""
        if self.parts:  # Spark also writes parts that have only a header.
            heads = (part.head() for part in self.parts)
            return next((head for head in heads if len(head) > 1), self.parts[0].head())
        lines: list[str] = []
        with self.text() as stream:
            while len(lines) < HEAD_LINES and (line := stream.readline(LONG_LINE)):
                lines.append(line)
                if len(line) == LONG_LINE:
                    break
        if lines and "\0" in lines[0]:
            raise self.wrong_encoding()
        return lines

    def wrong_encoding(self) -> InputError:
        return InputError(
            f"{self} is not {self.encoding} text. "
            "Name its encoding with --encoding, such as cp1252 or utf-16."
        )

    @contextmanager
    def parsed_as(self, what: str) -> Iterator[None]:
        """Turns a library's failure to parse the file, whatever its type, into one line."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(
                f"{self} cannot be read as {what}: {one_line(error)}. Check the file or --format."
            ) from error

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        """Yields the uncompressed stream, and the file beneath it."""
        suffix = self.path.suffix.lower()
        with self._explained(), ExitStack() as stack:
            if suffix in (".zip", ".xz"):
                raw = stack.enter_context(self.path.open("rb"))
            else:
                raw = stack.enter_context(pa.input_stream(self.path, None))
            if suffix == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(raw))
                yield stack.enter_context(archive.open(self._only_member(archive))), raw
            elif suffix == ".xz":
                yield stack.enter_context(lzma.open(raw)), raw
            else:
                yield stack.enter_context(pa.input_stream(raw, _CODECS.get(suffix))), raw

    def _check_expansion(self) -> None:
        """Refuses a small file that expands past the memory, by unpacking it and keeping nothing.

        An ordinary file shows itself in its first megabyte, and is not unpacked twice.
        """
        available, size, needed = available_bytes(), 0, 0
        with self._opened() as (stream, raw):
            while block := stream.read(1 << 18):
                size += len(block)
                if raw.tell() > (1 << 20) + size // _USUAL_EXPANSION:  # Unpackers read ahead.
                    return
                sample = np.frombuffer(block[: 1 << 12], np.uint8)
                needed += len(block) * _COST[sample].mean()
                if needed > available:
                    raise InputError(
                        f"{self} expands to at least {size / 1e6:,.0f} MB, and reading it would "
                        f"need more than the {available / 1e9:,.1f} GB of memory that are "
                        f"available. {TOO_LARGE}"
                    )

    def _only_member(self, archive: zipfile.ZipFile) -> str:
        names = [n for n in archive.namelist() if n[-1] != "/" and not n.startswith("__MACOSX")]
        names = [n for n in names if not Path(n).name.lower().startswith(("readme", "."))]
        if len(names) != 1:
            raise InputError(f"{self} holds {len(names)} files. Unpack it and name one of them.")
        return names[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise self.wrong_encoding() from error
        except _DAMAGE as error:
            raise InputError(
                f"{self} cannot be read: {one_line(error)}. Check that it is whole and readable."
            ) from error
