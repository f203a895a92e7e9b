"""The progress bar. It goes to stderr, so that stdout holds only results."""

from collections.abc import Mapping
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


class TrainingProgress:
    """A bar on a terminal, and a line for each scored epoch everywhere."""

    def __init__(self, title: str, epochs: int, steps: int, done: int, visible: bool) -> None:
        self._title, self._epochs, self._steps = title, epochs, steps
        self._console = Console(stderr=True, quiet=not visible, markup=False, emoji=False, highlight=False)
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
        )
        # Without a refresh thread, as the loader may fork its workers while the bar is up.
        self._bar = Progress(
            *columns, console=self._console, transient=True, auto_refresh=False, disable=not self._console.is_terminal
        )
        self._task = self._bar.add_task(title, total=epochs * steps, completed=done)
        self._drawn_at = 0.0
        if done:
            self._console.print(f"{title}: resuming after {done} of {epochs * steps} steps", soft_wrap=True)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self) -> None:
        self._bar.advance(self._task)
        if self._bar.get_time() - self._drawn_at > 0.2:
            self._drawn_at = self._bar.get_time()
            self._bar.refresh()

    def extend(self, epochs: int, train_accuracy: float) -> None:
        self._epochs = epochs
        self._bar.update(self._task, total=epochs * self._steps)
        cause = f"only {train_accuracy:.1f}% of the training clips are right"
        self._console.print(f"{self._title}: {cause}, so it goes on to {epochs} epochs", soft_wrap=True)

    def report(self, row: Mapping[str, float]) -> None:
        scores = [f"{name.removesuffix('_accuracy')} {value:.2f}%" for name, value in row.items() if "accuracy" in name]
        line = f"{self._title}: epoch {row['epoch']}/{self._epochs}, loss {row['loss']:.3f}, {', '.join(scores)}"
        self._console.print(line, soft_wrap=True)
