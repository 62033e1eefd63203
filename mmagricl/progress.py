"""Progress bars, and the division of work between processes."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from mmengine.dist import all_gather_object, get_dist_info, is_main_process
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def bar(label: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """Show the time left. In a log file the bar appears twice a minute at most."""
    pause = 0.2 if sys.stderr.isatty() else 30
    return tqdm(items, label, leave=False, delay=pause, mininterval=pause, disable=not is_main_process(), **options)


def say(text: str) -> None:
    if is_main_process():
        tqdm.write(text, file=sys.stderr)


def show(result: str) -> None:
    if is_main_process():
        print(result, flush=True)


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def my_share(items: Sequence[Item]) -> Sequence[Item]:
    """Return this process's part of `items`; the parts neither overlap nor are padded."""
    rank, world = get_dist_info()
    return items[rank::world]


def map_batches(
    work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item], size: int, label: str
) -> list[Result]:
    """Give every process one result per item, in order, each computed by one process."""
    mine = [work(batch) for batch in bar(label, my_share(batches(items, size)))]
    shares = all_gather_object(mine)
    return [result for turn in range(len(shares[0])) for share in shares if turn < len(share) for result in share[turn]]
