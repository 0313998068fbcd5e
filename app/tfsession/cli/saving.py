"""Writes the file that `-o` names: whole, or not at all."""

import errno
import os
import re
import shutil
import stat
import sys
from pathlib import Path

from tfsession.core.findings import InputError, Problem

# An open file of a process, where /dev/stdout leads: /dev/fd/1, or /proc/4711/fd/1 on Linux.
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")


def write(data: bytes, name: str | None) -> None:
    """Write to the file that `-o` names, or else to standard output."""
    if name is None or name == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    try:
        save(name, data)
    except BrokenPipeError:
        # The reader has left, which is no more a fault here than on standard output.
        raise
    except OSError as error:
        fix = "Check the folder, or choose another file."
        raise InputError(Problem(name, f"cannot write it: {error.strerror}.", fix)) from None


def save(name: str, data: bytes) -> None:
    """Write `data` to the file, pipe or device at `name`. Raises OSError."""
    # Path() would drop the slash of `new/`, so these two steps take the name as it was typed.
    try:
        old = os.stat(name)  # noqa: PTH116
    except FileNotFoundError:
        old = None
    if os.path.basename(name) in ("", os.curdir):  # noqa: PTH119
        raise OSError(errno.EISDIR, "it names a folder")

    target = _follow_links(Path(name))
    if descriptor := _DESCRIPTOR.fullmatch(str(target)):
        _append(descriptor, data)
    elif old is None or (stat.S_ISREG(old.st_mode) and os.access(target, os.W_OK)):
        _replace(target, old, data)
    else:
        # A pipe or a device takes the bytes as they come. Anything else raises the right error.
        target.write_bytes(data)


def _follow_links(path: Path) -> Path:
    """Find where a path leads, but stop at a descriptor. `stat` has ruled out a loop."""
    while True:
        path = path.parent.resolve(strict=True) / path.name
        if _DESCRIPTOR.fullmatch(str(path)) or not path.is_symlink():
            return path
        path = path.parent / path.readlink()


def _append(descriptor: re.Match[str], data: bytes) -> None:
    """Add to a file that is already open, such as the log of `>> log`, which others write too."""
    if descriptor["process"] in (None, str(os.getpid())):
        # Opening it anew would not share the shell's position in the file.
        with open(int(descriptor["number"]), "wb", closefd=False) as file:
            file.write(data)
    else:
        with Path(descriptor[0]).open("ab") as file:
            file.write(data)


def _replace(target: Path, old: os.stat_result | None, data: bytes) -> None:
    """Write a draft beside the target, and move it in once it is complete."""
    draft = target.with_name(f".tfsession-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            can_move_in = old is None or _copy_access(old, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if can_move_in:
            draft.replace(target)
        else:
            # Only writing in place keeps another user's file theirs. The draft showed that it fits.
            shutil.copyfile(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, draft: Path) -> bool:
    """Give the draft the old file's mode and owner. False means that we may not give it away."""
    new = draft.stat()
    draft.chmod(stat.S_IMODE(old.st_mode))
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    return True
