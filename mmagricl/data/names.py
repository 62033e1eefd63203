"""When two spellings name the same class, task or split."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def name_key(name: str) -> str:
    """Return what all spellings of a name share: " Leaf  Spot" and "leaf_spot" both give "leaf_spot"."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def merge_spellings(names: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Map each spelling to the commonest one of its name (the first, in a tie), and describe each merge."""
    spellings = defaultdict(list)
    for spelling, _ in Counter(names).most_common():
        spellings[name_key(spelling)].append(spelling)
    shown, merges = {}, []
    for alike in spellings.values():
        chosen = " ".join(alike[0].split())
        shown.update(dict.fromkeys(alike, chosen))
        if len(alike) > 1:
            merges.append(f"merged the spellings {', '.join(map(repr, alike))} as {chosen!r}")
    return shown, merges
