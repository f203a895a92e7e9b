"""Redraws the pictures of the README and the task pages from synthetic data: `python docs/pictures.py`."""

import json
import sys
import tempfile
from pathlib import Path

from gallery import PINCH, save_small

import skelaug as sa
from skelaug.figures.sheet import still_picture
from skelaug_models.reports import plot_comparison

DOCS = Path(__file__).parent


def draw(name, sample, policy, seed):
    panels = sa.preview(sample, policy, seed=seed).panels
    save_small(still_picture(panels, "", "png"), DOCS / f"pictures/{name}.png", 256)


def draw_previews(folder):
    sys.path.append(str(DOCS.parent / "examples"))
    import made_up

    steps = [sa.BoneScale((0.8, 1.2)), sa.TimeWarp((0.2, 2)), sa.Rotate(30), sa.Zoom((0.7, 1.2))]
    draw("variants", sa.synthetic.gestures(subjects=1)[PINCH], sa.Compose([*steps, sa.Occlude(0.2, p=0.3)]), 194)
    hands = sa.open(made_up.mediapipe_recordings(folder / "hands", 1), layout="mediapipe21", image_size=(640, 480))
    draw("mediapipe", hands[0], "hand", 0)
    signers = made_up.holistic_signers(folder / "signs", signers=1, takes=1) / "signer1/MP_Data"
    draw("signer", sa.open(signers, image_size=(640, 480), mirror="keep")[0], "sign", 0)
    draw("depth", sa.open(made_up.depth_recordings(folder / "depth"), intrinsics=made_up.INTRINSICS)[0], "strong", 0)
    draw("pyskl", sa.open(made_up.pyskl_annotations(folder / "poses.pkl"), mirror="keep")[0], "body", 0)


def draw_comparison():
    """From measured results: DD-Net on JHMDB-14, with and without `body`."""
    measured = json.loads((DOCS / "results/presets.json").read_text("utf-8"))[0]
    facts = {**measured["runs"][0], "protocol": "split1 to split3", "scored_on": "test"}
    plot_comparison(DOCS / "pictures/comparison.png", facts | measured | {"policies": measured["policies"][:2]})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        draw_previews(Path(scratch))
    draw_comparison()
