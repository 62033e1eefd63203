"""Reading `scenario.steps` and `scenario.order`."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence

from mmagricl.data.names import name_key
from mmagricl.errors import InputError

Steps = str | Sequence[str | Sequence[str]]


def resolve(wanted: Sequence[str], names: Sequence[str], key: str) -> list[str]:
    """Return the data's spelling of each wanted name. Spaces may be missing: --cfg-options deletes them."""
    known = {name_key(name.replace(" ", "")): name for name in names} | {name_key(name): name for name in names}
    for name in map(str, wanted):
        if name_key(name) not in known:
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else f"The data has: {', '.join(names)}."
            raise InputError(f"{key} names '{name}', which is not in the data. {hint}")
    found = [known[name_key(str(name))] for name in wanted]
    if repeated := [name for name, times in Counter(found).items() if times > 1]:
        raise InputError(f"{key} names '{repeated[0]}' twice. Name it once.")
    return found


def cut(names: Sequence[str], steps: Steps, order: str | Sequence[str] | None = None) -> list[list[str]]:
    """Cut `names` into steps, by "b-n", "joint", or a list whose items are names or lists of names."""
    if order == "reverse":
        names = names[::-1]
    elif order is not None:
        names = resolve([order] if isinstance(order, str) else order, names, "scenario.order")
    if not names:
        raise InputError("There is nothing to learn: the data, or scenario.order, has no class or task.")
    if isinstance(steps, list | tuple):
        groups = [step if isinstance(step, list | tuple) else [step] for step in steps]
        if not groups or not all(groups):
            raise InputError("scenario.steps has an empty step. Give each step at least one name.")
        return [resolve(group, names, "scenario.steps") for group in groups]
    if steps == "joint":
        return [list(names)]
    sizes = re.fullmatch(r"([1-9]\d*)-([1-9]\d*)", str(steps))
    if not sizes:
        raise InputError(f"scenario.steps is {steps!r}, but must be like '3-1', 'joint', or lists of names.")
    base, more = map(int, sizes.groups())
    if steps != "1-1" and (base >= len(names) or (len(names) - base) % more):
        raise InputError(
            f"scenario.steps is '{steps}', but {len(names)} names do not divide into {base} and then "
            f"{more} at a time. Choose sizes that add up, or list each step's names."
        )
    return [list(names[:base])] + [list(names[start : start + more]) for start in range(base, len(names), more)]
