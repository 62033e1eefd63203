"""Finding a user's files."""

from collections.abc import Collection, Iterator
from pathlib import Path

from mmagricl.data.limits import MAX_NESTING, MEGABYTE
from mmagricl.errors import InputError


def absolute(path: Path) -> Path:
    """Return an absolute path without "..". Links keep their names where they can: layouts go by name."""
    if ".." not in path.parts:
        return path.absolute()
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def check_file(path: Path, max_bytes: int) -> int:
    """Return the size of an ordinary file. A pipe or a device is refused, since reading it may never end."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    size = path.stat().st_size
    if size > max_bytes:
        raise InputError(
            f"{path}: {size / MEGABYTE:.1f} MB is over the limit of {max_bytes // MEGABYTE} MB. "
            "Split it, or make it smaller."
        )
    return size


def walk(folder: Path, suffixes: Collection[str], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the files under `folder` that have one of `suffixes` in any letter case, sorted, none hidden."""
    real = folder.resolve()
    if real in above:  # a link back up the tree
        return
    if len(above) > MAX_NESTING:
        raise InputError(f"{folder}: lies over {MAX_NESTING} folders deep. Move its files up.")
    try:
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                yield from walk(entry, suffixes, (*above, real))
            elif entry.suffix.lower() in suffixes:
                yield entry
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed ({error.strerror}). Check its permissions.") from error
