"""A progress bar for long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float, str], None]  # the share that is done, and what happens now


def no_progress(share: float, doing: str) -> None:
    pass


@contextmanager
def progress_bar(title: str, wanted: bool | None) -> Iterator[Progress]:
    """Gives a function that updates the bar. By default it shows on a terminal or in a notebook."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules if wanted is None else wanted):
        yield no_progress
        return
    from rich import console, progress  # slow to load

    text = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(20), progress.TimeElapsedColumn(), text
    # No thread redraws it, since that would disturb the timings.
    bar = progress.Progress(
        *columns, console=console.Console(stderr=True), auto_refresh=False, transient=True
    )
    with bar:
        task, shown = bar.add_task(title, total=1), [None, None]

        def show(share: float, doing: str) -> None:
            if shown != (now := [round(share * 20), doing]):
                shown[:] = now  # type: ignore[assignment]
                bar.update(task, completed=share, description=f"{title}: {doing}", refresh=True)

        yield show
