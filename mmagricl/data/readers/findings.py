"""What reading a data set turns up: faults, which stop it, and notices, which do not."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mmagricl.errors import InputError

_FAULTS_SHOWN = 200
_PLACES_SHOWN = 3


class Findings:
    """Gathers faults so that the user hears of them all at once."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self._places: dict[str, list[str]] = defaultdict(list)

    @contextmanager
    def at(self, place: Path | str) -> Iterator[None]:
        """Record a fault in the block as lying at `place`, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.faults.append(str(error) if str(error).startswith(str(place)) else f"{place}: {error}")
        except OSError as error:
            self.faults.append(f"{place}: {error}. Check the path and its permissions.")

    def note(self, what: str, place: Path | str) -> None:
        """Count one repair or omission. `what` follows the count, with "(s)" or "(es)" marking plurals."""
        self._places[what].append(str(place))

    def notices(self, folder: Path) -> list[str]:
        """Return a line for each kind of note, with its first places named from `folder`."""
        lines = []
        for what, places in self._places.items():
            for ending in ("s", "es"):
                what = what.replace(f"({ending})", ending if len(places) > 1 else "")
            distinct = [place.removeprefix(str(folder / "_")[:-1]) for place in dict.fromkeys(places)]
            more = f" and {len(distinct) - _PLACES_SHOWN} more" if len(distinct) > _PLACES_SHOWN else ""
            lines.append(f"{len(places)} {what}: {'; '.join(distinct[:_PLACES_SHOWN])}{more}")
        return lines

    def raise_faults(self, source: Path) -> None:
        faults = list(dict.fromkeys(self.faults))
        if len(faults) == 1:
            raise InputError(faults[0])
        if faults:
            lines = [f"{source} has {len(faults)} faults:", *faults[:_FAULTS_SHOWN]]
            if len(faults) > _FAULTS_SHOWN:
                lines.append(f"and {len(faults) - _FAULTS_SHOWN} more.")
            raise InputError("\n  ".join(lines))
