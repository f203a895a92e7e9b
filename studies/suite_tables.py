"""The rows of the suite's table, from its runs."""

from collections import defaultdict
from statistics import fmean, geometric_mean


def table(runs):
    """A row for each task, then each column's mean, and the share of `none`'s errors that it removes."""
    scores, clips = defaultdict(lambda: defaultdict(list)), {}
    for run in runs:
        scores[run["task"], run["column"]][run["updates"]].append(run["accuracy"])
        clips[run["task"]] = max(clips.get(run["task"], 0), run["test_clips"])
    columns = list(dict.fromkeys(run["column"] for run in runs))
    best = {key: max(map(fmean, budgets.values())) for key, budgets in scores.items()}

    def error(task, column):
        """A perfect score counts as half a clip wrong, or one task would take the geometric mean to 0."""
        return max(100 - best[task, column], 50 / clips[task])

    fewer = (1 - geometric_mean(error(task, column) / error(task, "none") for task in clips) for column in columns)

    def setting(task):
        own = [run for run in runs if run["task"] == task]
        return [
            " / ".join(span(own, f"{split}_clips") for split in ("train", "test")),
            f"{max(scores[task, 'none']):,}",
        ]

    return [
        ["Task", "Clips", "Updates", *columns],
        *([task, *setting(task), *(f"{best[task, column]:.1f}" for column in columns)] for task in clips),
        ["Mean", "", "", *(f"{fmean(best[task, column] for task in clips):.1f}" for column in columns)],
        ["Fewer errors than none", "", "", *(f"{share:.0%}".replace("-", "−") for share in fewer)],
    ]


def span(runs, key):
    values = [run[key] for run in runs]
    return "–".join(f"{value:,}" for value in sorted({min(values), max(values)}))
