"""The files that the user has chosen. The browser keeps them, and the page's state names them."""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from tfsession.core import budget, limits
from tfsession.core.findings import InputError, Problem, printable
from tfsession.web import query

# Before a file's id, this names the part of a request that holds its bytes.
BLOB = "blob."
_NAME_CHARS, _BYTES_FOR_A_STEP = 100, 100


@dataclass(frozen=True)
class ChosenFile:
    """A file by its name. `id` finds its bytes in a Shelf."""

    id: str
    size: Annotated[int, Field(lt=limits.GIB)]
    name: str
    # The compressed bytes of a small file that goes with each edit.
    packed: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({limits.size_name(self.size)})"


@dataclass
class Shelf:
    """The files of one request, by id."""

    # The bytes that came with it, or were made for it.
    data: dict[str, bytes] = field(default_factory=dict)
    # What the page's script holds, and sends when it is needed.
    in_browser: set[str] = field(default_factory=set)

    def add(self, name: str, data: bytes, known_as: str = "") -> ChosenFile:
        file = ChosenFile(known_as or stamp(data), len(data), printable(name, _NAME_CHARS))
        self.data[file.id] = data
        return file

    def carried(self, file: ChosenFile, most: int) -> ChosenFile:
        """Make a file go with each edit, if it has at most `most` bytes."""
        if file.size > most or file.id not in self.data:
            return file
        return replace(file, packed=query.to_base64(zlib.compress(self.data[file.id])))

    def get(self, file: ChosenFile | None) -> bytes | None:
        """Give a file's bytes, if they are here. Packed ones that are damaged count as lost."""
        if file and file.packed and file.id not in self.data:
            unpacker = zlib.decompressobj()
            with suppress(zlib.error):
                packed = query.from_base64(file.packed, "file")
                data = unpacker.decompress(packed, limits.ENVELOPE_BYTES + 1)
                budget.spend(len(data) // _BYTES_FOR_A_STEP)
                if unpacker.eof:
                    self.data[file.id] = data
        return self.data.get(file.id) if file else None

    def need(self, file: ChosenFile, path: str = "") -> bytes:
        """Give a file's bytes, or ask the user for it again."""
        data = self.get(file)
        if data is None:
            detail = f"The page no longer has {file.label}, of which it could keep only the name."
            raise InputError(Problem(path, detail, "Choose it again, or remove it."))
        return data

    def is_awaited(self, file: ChosenFile) -> bool:
        """Tell whether the script holds a file, and has not sent it."""
        return self.get(file) is None and file.id in self.in_browser


def stamp(value: object) -> str:
    """Make a short text that changes when the value does."""
    data = value if isinstance(value, bytes) else ascii(value).encode()
    return hashlib.blake2b(data, digest_size=8).hexdigest()
