"""What a repository tracks and ignores, read from its files.

git itself is never run: it may be missing, and a repository's config can make it start programs.
"""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# As in `excludesFile = "~/.gitignore"  # everywhere`.
_EXCLUDES_FILE = re.compile(r'(?im)^[ \t]*+excludesfile[ \t]*+=[ \t]*+"?([^"#;\n]*+)')
_SHA256 = re.compile(r"(?im)^[ \t]*+objectformat[ \t]*+=[ \t]*+sha256")
# In the index: its header, and the times, mode and size with which each entry starts.
_HEADER = struct.Struct(">4sII")
_STATUS_BYTES = 40
_HAS_MORE_FLAGS = 0x40


def is_top(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def with_slash(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"


def text_of(file: Path) -> str:
    """Read one of git's text files. Like git, take one that cannot be read for empty."""
    with suppress(OSError, ValueError):
        if file.is_file():
            return os.fsdecode(file.read_bytes()).removeprefix("\ufeff").replace("\r\n", "\n")
    return ""


def excludes(top: Path) -> list[str]:
    """List the patterns that hold in a whole repository: the user's, then its own."""
    common, home = _common_folder(top), Path(os.environ.get("HOME", "/"))
    own = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    configs = (own / "config", home / ".gitconfig", common / "config")
    named = _EXCLUDES_FILE.findall("\n".join(map(text_of, configs)))
    users = top / re.sub("^~(?=/)", lambda _: str(home), named[-1].strip()) if named else None
    return f"{text_of(users or own / 'ignore')}\n{text_of(common / 'info/exclude')}".split("\n")


def tracked(top: Path) -> set[str]:
    """List the tracked files, and the folders that hold them, which end in a slash.

    Raises OSError or ValueError if the index cannot be read.
    """
    folder = _own_folder(top)
    hash_bytes = 32 if _SHA256.search(text_of(_common_folder(top) / "config")) else 20
    paths: set[str] = set()
    for index in filter(Path.is_file, (folder / "index", *folder.glob("sharedindex.*"))):
        for name in map(os.fsdecode, _names(index.read_bytes(), hash_bytes)):
            paths.add(name)
            # The entry may be a submodule, and so a folder itself.
            while name and f"{name}/" not in paths:
                paths.add(f"{name}/")
                name = name.rpartition("/")[0]
    return paths


def _own_folder(top: Path) -> Path:
    """Find a checkout's git folder. That of a worktree or a submodule is named in a file."""
    return top / (text_of(top / ".git").removeprefix("gitdir:").strip() or ".git")


def _common_folder(top: Path) -> Path:
    own = _own_folder(top)
    return own / text_of(own / "commondir").strip()


def _names(index: bytes, hash_bytes: int) -> Iterator[bytes]:
    """List the paths in an index of version 2, 3 or 4, as gitformat-index(5) describes it."""
    try:
        signature, version, count = _HEADER.unpack_from(index)
        if signature != b"DIRC" or version not in (2, 3, 4):
            raise ValueError("an unknown format")
        entry, name = _HEADER.size, b""
        for _ in range(count):
            at = entry + _STATUS_BYTES + hash_bytes
            at += 4 if index[at] & _HAS_MORE_FLAGS else 2
            if version < 4:
                name = index[at : index.index(0, at)]
                entry += (at + len(name) - entry + 8) // 8 * 8
            else:
                # A number says how much of the last name is dropped before the rest is added.
                dropped = index[at] & 0x7F
                while index[at] & 0x80 and dropped <= len(name):
                    at += 1
                    dropped = (dropped + 1) << 7 | index[at] & 0x7F
                entry = index.index(0, at + 1) + 1
                name = name[: len(name) - dropped] + index[at + 1 : entry - 1]
            yield name
    except (IndexError, struct.error):
        raise ValueError("a cut-off index") from None
