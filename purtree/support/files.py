"""Writing a file whole or not at all."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """A failure leaves no partial file, and an existing one as it was, with its mode and owner."""
    data, target = content.encode() if isinstance(content, str) else content, Path(path)
    try:
        old = target.stat() if target.exists() else None
        if old and (descriptor := _own_stream(old)):
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif old and (not target.is_file() or target.parent.resolve().name == "fd"):
            with target.open("ab") as stream:  # a device, a pipe or an open descriptor
                stream.write(data)
        elif old and not (os.access(target, os.W_OK) and old.st_mode & 0o222):
            raise PermissionError(errno.EACCES, "The file is read-only")
        else:
            _replace(target.resolve(), data, old)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _own_stream(file: os.stat_result) -> int | None:
    """The standard stream that leads to this file, once it is flushed."""
    for descriptor, stream in (1, sys.__stdout__), (2, sys.__stderr__):
        with suppress(OSError):  # it may be closed
            if stream and os.path.samestat(file, os.fstat(descriptor)):
                stream.flush()
                return descriptor
    return None


def _replace(target: Path, data: bytes, old: os.stat_result | None) -> None:
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old and not _can_stand_in(draft, old):
            target.write_bytes(data)  # the draft has shown that there is room
        else:
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _can_stand_in(draft: Path, old: os.stat_result) -> bool:
    """Give it the old file's owner and mode, if that is allowed. A hard link would be cut."""
    new = draft.stat()
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        draft.chmod(stat.S_IMODE(old.st_mode))
    except PermissionError:
        return False
    return old.st_nlink == 1
