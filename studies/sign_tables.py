"""The rows of the sign language study's two tables, from its records."""

import numpy as np

from skelaug.choosing.paired_scores import summarise


def accuracies(records):
    """A row for each set and form of input, and a column for each policy."""
    cells = {}
    for record in records:
        usual = next(each["updates"] for each in records if each["data"] == record["data"])
        budget = "" if record["updates"] == usual else ", shorter" if record["updates"] < usual else ", longer"
        column = f"`{record['policy']}`{budget}"
        (row,) = _summary(record)
        cells.setdefault((record["data"], record["inputs"]), {})[column] = f"{row['mean']:.1f} ± {row['std']:.1f}"
    columns = sorted(next(iter(cells.values())), key=lambda column: not column.startswith("`none`"))
    rows = [[*setting, *(own.get(column, "") for column in columns)] for setting, own in cells.items()]
    return [["Data", "Inputs", *columns], *rows]


def gains(records):
    """For each set, `sign` against `none` on raw inputs, and against the strongest `none` on the inputs of that."""
    rows = [["Data", "Baseline", "Accuracy (%)", "With `sign`", "Difference (95% interval)", "Fewer errors"]]
    for data in dict.fromkeys(record["data"] for record in records):
        plain, signs = ([r for r in records if (r["data"], r["policy"]) == (data, name)] for name in ("none", "sign"))
        strongest = max(plain, key=lambda record: np.mean(record["scores"]))
        longer = [("Longer", each) for each in plain if each["updates"] > plain[0]["updates"]]
        for title, baseline in (("Plain", plain[0]), *longer, ("Strongest", strongest)):
            alike = (each for each in signs if each["inputs"] == baseline["inputs"])
            before, after = _summary(baseline, next(each for each in alike if each["updates"] >= baseline["updates"]))
            gain = "{:+.1f} ({:+.1f} to {:+.1f})".format(after["difference"], *after["interval"])
            figures = f"{before['mean']:.1f}", f"{after['mean']:.1f}", gain
            fewer = f"{after['difference'] / (100 - before['mean']):.0%}"
            setting = f"{title}: {baseline['inputs']}, {baseline['updates']:,} updates"
            rows.append([data, setting, *(cell.replace("-", "−") for cell in (*figures, fewer))])
    return rows


def _summary(*records):
    return summarise([each["policy"] for each in records], np.array([each["scores"] for each in records]))["policies"]
