"""A study's results as JSON in docs/results, and as a table or figure between its marks on a page."""

import json
import re
from pathlib import Path

import numpy as np
import sign_tables
import suite_tables
from lab import PAGES_SIZE
from matplotlib.figure import Figure
from suite_tables import span

DOCS = Path(__file__).parents[1] / "docs"
MODEL_NAMES = {"ddnet": "DD-Net", "fppr": "FPPR-PCD", "e2eet": "e2eET", "all": "`hand`", "together": "All three"}


def publish(name, comparisons, size):
    """Only `full_size` has the paper's sizes on its page; other studies at larger sizes just return their table."""
    if name == "suite":  # Its log has the raw results.
        return _write(name, comparisons, None)
    if name == "sign":
        return _write(name, comparisons, "[\n " + ",\n ".join(map(json.dumps, comparisons)) + "\n]\n")
    if name != "full_size" and size != PAGES_SIZE:
        return _table(name, comparisons)
    for comparison in comparisons:
        for run in comparison["runs"]:
            for key in ("out", *(() if name == "figure3" else ("curve",))):
                del run[key]
    if name == "figure3":
        _draw_curves(comparisons[0], DOCS / "results/figure3.png")
    return _write(name, comparisons, _as_json(comparisons))


def _write(name, comparisons, raw):
    if raw is not None:
        (DOCS / f"results/{name}.json").write_text(raw, "utf-8")
    text = section(name, comparisons)
    page = page_of(name)
    page.write_text(_marks(name).sub(lambda match: f"{match[1]}{text}{match[3]}", page.read_text("utf-8")), "utf-8")
    return text


def page_of(name):
    if name == "sign":
        return DOCS / "sign-language.md"
    return DOCS / ("results.md" if name in ("presets", "ensemble", "full_size", "suite") else "paper.md")


def _marks(name):
    return re.compile(rf"(<!-- study {name} -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def section(name, comparisons):
    if name == "suite":
        table = _markdown(suite_tables.table(comparisons))
        return f"\n{table}\n\n`python studies suite`; [raw results](results/suite.jsonl).\n\n"
    if name == "sign":
        body = f"{_markdown(sign_tables.gains(comparisons))}\n\n{_markdown(sign_tables.accuracies(comparisons))}"
    else:
        body = "![Test accuracy over epochs](results/figure3.png)" if name == "figure3" else _table(name, comparisons)
    return f"\n{body}\n\n`python studies {name}`; [raw results](results/{name}.json).\n\n"


def _table(name, comparisons):
    measure = "Seconds an epoch" if name == "table4" else "Accuracy (%)"
    rows = [["Model and data", "Clips", "Epochs", "Policy", measure, "Difference (95% interval)", "Published"]]
    for comparison in comparisons:
        subjects = f", {comparison['train_subjects']} subjects" if "train_subjects" in comparison else ""
        train, test, epochs = (span(comparison["runs"], key) for key in ("train_clips", "test_clips", "epochs"))
        setting = [f"{MODEL_NAMES[comparison['model']]}, {comparison['data']}{subjects}"]
        setting += [train if test == "0" else f"{train} / {test}", epochs]
        for row in comparison["policies"]:
            gain = "{:+.2f} ({:+.2f} to {:+.2f})".format(row["difference"], *row["interval"]) if row["interval"] else ""
            published = f"{row['published']:.2f}" if row.get("published") else ""
            rows.append(
                [*setting, row["policy"], f"{row['mean']:.2f} ± {row['std']:.2f}", gain.replace("-", "−"), published]
            )
            setting = [""] * len(setting)
    return _markdown(rows)


def _markdown(rows):
    """Without the columns that have nothing but their heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def _as_json(comparisons):
    """One line for each policy and run, so that a rerun makes a readable diff."""
    entries = []
    for comparison in comparisons:
        fields = {name: json.dumps(value) for name, value in comparison.items()}
        for name in ("policies", "runs"):
            fields[name] = "[\n  " + ",\n  ".join(map(json.dumps, comparison[name])) + "\n ]"
        entries.append("{\n " + ",\n ".join(f'"{name}": {text}' for name, text in fields.items()) + "\n}")
    return "[" + ", ".join(entries) + "]\n"


def _draw_curves(comparison, path):
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for row in comparison["policies"]:
        curves = [run["curve"] for run in comparison["runs"] if run["policy"] == row["policy"]]
        epochs, scores = list(map(int, curves[0])), np.array([list(curve.values()) for curve in curves])
        axes.plot(epochs, scores.mean(0), label=row["policy"])
        axes.fill_between(epochs, scores.min(0), scores.max(0), alpha=0.15)
    axes.set(xlabel="epoch", ylabel="test accuracy (%)", ylim=(60, 95))
    axes.set_title(f"DD-Net on {comparison['data']}: mean and range of {comparison['seeds']} seeds", size=10)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)
