"""How every command starts and ends."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import TextIOWrapper

from mmagricl.errors import InputError


def import_models() -> None:
    """Load torch and the rest with the garbage collector off, and spare it their million objects from then on."""
    gc.disable()
    try:
        import_module("mmagricl.models.catalogue")
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def clean_exits() -> Iterator[None]:
    """Turn what the user can fix, and Ctrl-C, into a message and an exit status."""
    if isinstance(sys.stdout, TextIOWrapper):
        # A terminal may not be able to show every class name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print(
            "\nStopped. Files written so far are whole; a training run goes on with --resume.",
            file=sys.stderr,
        )
        raise SystemExit(130) from None
