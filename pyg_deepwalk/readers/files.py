"""Opening plain and compressed files, and naming what goes wrong on the way."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.output import one_line, user_path
from pyg_deepwalk.io.sizes import TOO_LARGE

HEAD_LINES = 500
#: No table has a line this long, and ``head`` cuts one here.
LONG_LINE = 1 << 22
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_COMPRESSED = (*_CODECS, ".xz", ".zip")
# Ordinary data shrinks to no less than a hundredth, and a byte of text takes about ten once read.
_USUAL_EXPANSION, _COST = 100, 10
_DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# Read as delimited text, these would give a wrong graph or a puzzling message.
_FOREIGN = r"\.(xls|ods|jsonl?|gml|gexf|dot|net|mat|np[yz]|pt|pkl|feather|orc|avro|tar|tgz|7z)"
_NO_DATA = re.compile(r"(?i)/$|^__MACOSX|(^|/)(readme|\.)[^/]*$")  # In a .zip file.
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
            raise InputError(
                f"{path} is a pipe, or a folder whose files are not all Parquet or named part*. "
                "Name a file."
            )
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
        if suffix == ".zip":
            with self.binary() as member:
                return Path(member.name).suffix.lower()
        inner = Path(self.path.stem).suffix.lower() if suffix in _COMPRESSED else suffix
        return ".csv" if suffix == ".xlsx" else inner

    @cached_property
    def parts(self) -> list["File"]:
        """A folder's parts. As in Arrow and Spark, a name that starts with _ or . is no data."""
        found = sorted(self.path.rglob("*")) if self.path.is_dir() else []
        found = [p for p in found if not re.search("(^|/)[._]", self._inside(p)) and p.is_file()]
        if not all(path.name.startswith("part") or path.suffix == ".parquet" for path in found):
            found = found if self.path.suffix.lower() == ".parquet" else []
        return [part for path in found if not (part := File.at(path, self.encoding))._is_empty()]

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
    def _sheet(self) -> bytes:
        from pyg_deepwalk.readers.workbooks import sheet_as_csv

        with self.parsed_as("a workbook"):
            return sheet_as_csv(self.path, self.sheet).encode()

    def refuse_foreign(self) -> None:
        if re.fullmatch(_FOREIGN, self.suffix):
            raise InputError(f"{self}: {self.suffix} files are not read. Save the table as CSV.")

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """Yields the uncompressed bytes as a stream."""
        with self.parsed_as("a file", _DAMAGE), self._raw() as raw, self._unpack(raw) as stream:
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
        remedy = "Save it as UTF-8, or give --encoding, such as cp1252 or utf-16."
        return InputError(f"{self} is not {self.encoding} text. {remedy}")

    @contextmanager
    def parsed_as(
        self, what: str, faults: tuple[type[Exception], ...] = (Exception,)
    ) -> Iterator[None]:
        """Turns a library's failure to parse the file, whatever its type, into one line."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except faults as error:
            cause = f"{one_line(error)}. It may be damaged, or have another format."
            other = InputError(f"{self} cannot be read as {what}: {cause}")
            raise self.wrong_encoding() if isinstance(error, UnicodeError) else other from error

    def _raw(self) -> pa.NativeFile:
        """Opens the file, or a workbook's table, or the joined lines of a folder's parts."""
        if self.path.suffix.lower() == ".xlsx":
            return pa.BufferReader(self._sheet)
        buffer = pa.BufferOutputStream()
        for part in self.parts:
            with part.binary() as stream:
                buffer.write(stream.read().removesuffix(b"\n") + b"\n")
            require_memory(2 * buffer.tell(), f"The parts of {self}", TOO_LARGE)
        return pa.BufferReader(buffer.getvalue()) if self.parts else pa.OSFile(str(self))

    def _unpack(self, raw: pa.NativeFile) -> Any:
        if (suffix := "" if self.parts else self.path.suffix.lower()) != ".zip":
            return lzma.open(raw) if suffix == ".xz" else pa.input_stream(raw, _CODECS.get(suffix))
        archive = zipfile.ZipFile(raw)
        if len(names := [name for name in archive.namelist() if not _NO_DATA.search(name)]) != 1:
            raise InputError(f"{self} holds {len(names)} files. Unpack it and name one of them.")
        return archive.open(names[0])

    def _check_expansion(self) -> None:
        """Refuses a small file that expands past the memory, by unpacking it and keeping nothing.

        An ordinary file shows itself in its first megabyte, and is not unpacked twice.
        """
        with self.parsed_as("a file"), self._raw() as raw, self._unpack(raw) as stream:
            size = 0
            # Unpackers read ahead.
            while (block := stream.read(1 << 18)) and raw.tell() < 2**20 + size // _USUAL_EXPANSION:
                size += len(block)
                what = f"{self} expands to at least {size / 1e6:,.0f} MB, and reading it"
                require_memory(_COST * size, what, TOO_LARGE)
