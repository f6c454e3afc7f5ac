"""A HEPData record: a folder with `submission.yaml`, one file that holds all tables, or an archive of either.

Archives are read in memory. Nothing is unpacked, so the names and links inside them never reach the disk.
"""

import gzip
import io
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from combiner.atomic import protect
from combiner.errors import Location, input_error, listed, suggestion
from combiner.exchange.hepdata.documents import Entry, read_documents
from combiner.exchange.hepdata.tables import RecordTable, read_table

MOST_FILE_BYTES = 50_000_000
MOST_ARCHIVE_BYTES = 300_000_000

_INDEX = "submission.yaml"
_TAR = (".tar.gz", ".tgz", ".tar")
_DOWNLOAD = "Download the record as YAML, and give its .zip or .tar.gz, its folder or its single YAML file"


class Record:
    """Tables are read when asked for, so a record whose other files are absent still serves.

    `paths` are its files, which are inputs whether they are read or not.
    """

    def __init__(self, path: Path) -> None:
        path = path / _INDEX if os.path.isdir(path) else path
        if not os.path.isfile(path):
            raise input_error(f"{path} is not a HEPData record", _DOWNLOAD)
        stem = re.sub(r"(?i)(\.(ya?ml|tar|t?gz|zip))+$", "", path.name)
        self.name = path.resolve().parent.name if path.name == _INDEX else stem
        self._where = Location(str(path))
        self._files = _Archive(path) if path.name.lower().endswith((".zip", *_TAR)) else _Folder(path)
        documents = self._files.documents(self._files.index)
        self._entries = [
            (entry.remark("name") or stem, entry)
            for entry in documents
            if entry.has("data_file") or entry.has("dependent_variables")
        ]
        if not self._entries:
            raise input_error("the file holds no HEPData table", _DOWNLOAD, self._where)
        names = (Path(entry.remark("data_file")).name for _, entry in self._entries)
        self.paths = [path, *(path.parent / name for name in names if name and isinstance(self._files, _Folder))]
        for own in self.paths:
            protect(own)

    @property
    def matrices(self) -> list[str]:
        """The tables whose names or descriptions speak of a matrix."""
        texts = ((name, f"{name} {entry.remark('description')}") for name, entry in self._entries)
        return [name for name, text in texts if re.search(r"(?i)covariance|correlation (matri|coeff)", text)]

    def table(self, asked: str, percent_errors: bool = False, percent_values: bool = False) -> RecordTable:
        """`asked` is a table's name or file, followed by `:N` to choose its Nth dependent variable."""
        found, column = self._find(asked), ""
        if not found and ":" in asked:
            name, _, column = asked.rpartition(":")
            found = self._find(name)
        if not found:
            names = [name for name, _ in self._entries]
            remedy = suggestion(asked, names, f"Choose from {listed(names, 30)}")
            raise input_error(f"the record has no table '{asked}'", remedy, self._where)
        if len(found) > 1:
            remedy = "Give its exact name, or the name of its data file"
            raise input_error(f"{len(found)} tables of the record are called '{asked}'", remedy, self._where)
        name, entry = found[0]
        return read_table(self._data(entry), name, entry.remark("description"), column, percent_errors, percent_values)

    def _data(self, entry: Entry) -> Entry:
        if entry.has("dependent_variables"):
            return entry
        file = Path(entry.text("data_file")).name
        tables = [document for document in self._files.documents(file) if document.has("dependent_variables")]
        if len(tables) != 1:
            raise input_error(f"{file} holds {len(tables)} tables, not one", "Check the record", entry.where)
        return tables[0]

    def _find(self, asked: str) -> list[tuple[str, Entry]]:
        """The tables with exactly that name, or else with nearly that name, or else with that file."""

        def loose(text: str) -> str:
            return re.sub(r"\.ya?ml$|[\s_]", "", text.casefold())

        return (
            [(name, entry) for name, entry in self._entries if name == asked]
            or [(name, entry) for name, entry in self._entries if loose(name) == loose(asked)]
            or [
                (name, entry)
                for name, entry in self._entries
                if loose(entry.remark("data_file") or "?") == loose(asked)
            ]
        )


class _Folder:
    """The files beside the one that lists the tables, which is called `index`."""

    def __init__(self, path: Path) -> None:
        self.index = path.name
        self._folder = path.parent

    def documents(self, name: str) -> list[Entry]:
        path = self._folder / name
        with _reading(str(path)), gzip.open(path) if name.lower().endswith(".gz") else path.open("rb") as stream:
            return read_documents(_read(stream, MOST_FILE_BYTES, str(path)), str(path))


class _Archive:
    """The same, inside a .zip or .tar.gz file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._archive: zipfile.ZipFile | tarfile.TarFile
        with _reading(str(path)):
            with gzip.open(path) if path.name.lower().endswith("gz") else path.open("rb") as stream:
                data = io.BytesIO(_read(stream, MOST_ARCHIVE_BYTES, str(path)))
            if path.name.lower().endswith(_TAR):
                self._archive = tarfile.TarFile(fileobj=data)
                names = [member.name for member in self._archive if member.isfile()]
            else:
                self._archive = zipfile.ZipFile(data)
                # Python cannot stop the other methods of compression at a size limit.
                methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                names = [member.filename for member in self._archive.infolist() if member.compress_type in methods]
        self._members = {PurePosixPath(name): name for name in names}
        files = [file for file in self._members if file.suffix in (".yaml", ".yml") and not file.name.startswith(".")]
        indexes = [file for file in files if file.name == _INDEX] or files
        if len(indexes) != 1:
            cause = f"the archive holds {'several records or loose tables' if indexes else 'no readable YAML file'}"
            raise input_error(cause, f"Give the YAML download of one record, with its {_INDEX}", Location(str(path)))
        self.index, self._folder = indexes[0].name, indexes[0].parent

    def documents(self, name: str) -> list[Entry]:
        member, file = self._members.get(self._folder / name), f"{self._path}/{self._folder / name}"
        with _reading(file):
            open_member = (
                self._archive.open if isinstance(self._archive, zipfile.ZipFile) else self._archive.extractfile
            )
            if member is None or (stream := open_member(member)) is None:
                raise input_error("the archive has no such file", "Download the whole record", Location(file))
            with stream:
                return read_documents(_read(stream, MOST_FILE_BYTES, file), file)


def _read(stream: IO[bytes] | gzip.GzipFile, most: int, file: str) -> bytes:
    data = stream.read(most + 1)
    if len(data) > most:
        cause = f"the file holds more than {most / 1e6:g} MB"
        raise input_error(cause, "Give a folder with only the tables that you need", Location(file))
    return data


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError) as error:
        cause = f"the file cannot be read ({getattr(error, 'strerror', None) or error})"
        raise input_error(cause, "Check the path, or download the record again", Location(file)) from None
