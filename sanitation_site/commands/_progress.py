"""A progress bar on standard error, shown only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the fraction done."""
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=title, total=1000, bar_format=shape, disable=None, leave=False) as bar:

        def show(done: float) -> None:
            bar.update(int(1000 * done) - bar.n)

        yield show
