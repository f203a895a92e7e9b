"""How `sign` was chosen, on clips that its tables do not test on: `python studies/sign_search.py`."""

import json
from pathlib import Path

import numpy as np
from sign_runs import RESULTS, Trial, scored

import skelaug as sa

SEEDS, LONGER = 2, 3
START = [
    sa.BoneScale((0.85, 1.15)),
    sa.JointRotate(5),
    sa.Mirror(p=0.5),
    sa.TemporalCrop((0.6, 1.0)),
    sa.TimeWarp(),
    sa.Stretch((0.9, 1.1)),
    sa.Shear(0.1, axes="xy"),
    sa.Rotate(8),
    sa.Zoom((0.7, 1.4)),
    sa.Translate(0.5, axes="xy"),
]
BONES = sa.BoneScale((0.75, 1.3)), sa.JointRotate(12)


def with_steps(*steps):
    """The start, with these in place of its steps of the same kinds."""
    return sa.Compose(list({type(step): step for step in (*START, *steps)}.values()))


def trials():
    finalists = {"none": sa.preset("none"), "start": with_steps(), "bones": with_steps(*BONES)}
    changes = {
        "longer bones": [sa.BoneScale((0.65, 1.5))],
        "wider joint turns": [sa.JointRotate(20)],
        "shorter crops": [sa.TemporalCrop((0.3, 1))],
        "lost hands": [sa.PartDropout(only="hands", p=0.5)],
        "wider turns": [sa.Rotate(20)],
        "more stretch": [sa.Stretch((0.7, 1.4))],
        "wider shifts": [sa.Translate(1, axes="xy")],
        "shifts in depth": [sa.Translate(0.5)],
        "reversed": [sa.Reverse(p=0.3)],
        "bones, narrower shifts": [*BONES, sa.Translate(0.3, axes="xy")],
    }
    for name, policy in finalists.items():
        yield from (("Holistic", Trial(name, policy, budget=budget)) for budget in (1, LONGER))
        yield from ((data, Trial(name, policy, "normalised")) for data in ("Libras", "WLASL100") if name != "none")
    yield "Holistic", Trial("all at 1.4 times the strength", with_steps().scaled(1.4))
    yield from (("Holistic", Trial(name, with_steps(*steps))) for name, steps in changes.items())


def main():
    records = [scored(Path("runs/studies/sign"), data, "choosing", trial, SEEDS) for data, trial in trials()]
    for each in records:
        print(f"{each['data']}, {each['updates']} updates, {each['policy']}: {np.mean(each['scores']):.1f}")
    RESULTS["choosing"].write_text("[\n " + ",\n ".join(map(json.dumps, records)) + "\n]\n", "utf-8")


if __name__ == "__main__":
    main()
