"""Small stand-ins for your own recordings, made from skelaug's synthetic hand."""

import pickle

import cv2
import numpy as np

import skelaug as sa

WIDTH, HEIGHT = 320, 240
INTRINSICS = (230.0, 230.0, 159.5, 119.5)  # fx, fy, cx, cy
SIGNS = {"Shake": "hello", "Swipe Down": "thanks", "Expand": "iloveyou"}


def mediapipe_recordings(folder, takes=8):
    """A folder for each of 14 gestures, with a .npy file of rows of 21 × (x, y, z) for each take."""
    for sample in sa.synthetic.gestures(subjects=takes, clouds=False):
        joints = np.delete(sample.skeleton.points, 1, axis=1)  # MediaPipe has no joint in the palm.
        depth = (joints[..., 2:] - joints[:, :1, 2:]) / joints[:, :1, 2:] * INTRINSICS[0] / WIDTH
        landmarks = np.concatenate([_pixels(joints) / (WIDTH, HEIGHT), depth], axis=-1)
        _save(folder, sample, landmarks.reshape(-1, 63))
    return folder


def holistic_signers(folder, signers=4, takes=2):
    """SIGNER/MP_Data/SIGN/TAKE/FRAME.npy of 1,662 numbers. The right hand signs; no face or left hand is seen."""
    rng = np.random.default_rng(0)
    places = rng.uniform((0.35, 0.2), (0.65, 0.35), (signers, 2))  # Where each one's nose is in the picture,
    sizes = rng.uniform(0.7, 1.3, signers)  # and how near they sit.
    for sample in sa.synthetic.gestures(subjects=signers * takes, clouds=False):
        if (sign := SIGNS.get(sample.classes.names[sample.label])) is None:
            continue
        take, signer = divmod(int(sample.subject) - 1, signers)
        (path := folder / f"signer{signer + 1}/MP_Data/{sign}/{take}").mkdir(parents=True, exist_ok=True)
        for frame, joints in enumerate(sa.Resample(15)(sample.skeleton).points):
            hand = np.delete(joints, 1, axis=0) * (0.6, 0.8, 0.6) + (-0.12, 0.2, 0)
            hand[:, 2] -= hand[0, 2]  # MediaPipe measures a hand's depth from its wrist.
            pose = _pose(hand)
            for part in (pose, hand):
                part[:, :3] = part[:, :3] * sizes[signer] + (*places[signer], 0)
            np.save(path / f"{frame}.npy", np.concatenate([pose.ravel(), np.zeros(3 * (468 + 21)), hand.ravel()]))
    return folder


def padded_clips(path, count=16):
    """One (N, C, T, V, M) array as ST-GCN keeps it, with zeros after each clip's end and for an absent person."""
    rng, clips = np.random.default_rng(0), np.zeros((count, 3, 64, 25, 2), np.float32)
    for clip in clips:
        frames, people = rng.integers(20, 60), rng.integers(1, 3)
        pose, steps = rng.normal(0, 0.3, (3, 1, 25, people)), rng.normal(0, 0.01, (3, frames, 25, people))
        clip[:, :frames, :, :people] = pose + steps.cumsum(axis=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, clips)
    return path


def pyskl_annotations(path, count=8):
    """COCO's 17 joints in pixels, of a person who waves the left hand, or both."""
    rng, lift = np.random.default_rng(0), np.sin(np.linspace(0, 2 * np.pi, 24))[:, None]
    # The eye, ear, shoulder, elbow, wrist, hip, knee and ankle of the left side, about the nose.
    side = np.array([(7, -7), (16, -2), (40, 40), (58, 95), (62, 148), (26, 160), (30, 240), (30, 315)], float)
    waving, annotations = np.tile(side, (len(lift), 1, 1)), []
    waving[:, 3], waving[:, 4] = (92, 50), (105, -5) + lift * (28, 8)
    for number in range(count):
        right = waving if number % 2 else np.broadcast_to(side, waving.shape)
        pairs = np.stack([waving, right * (-1, 1)], axis=2).reshape(len(lift), 16, 2)
        joints = np.pad(pairs, ((0, 0), (1, 0), (0, 0))) * rng.uniform(0.8, 1.1) + (320, 70)
        joints += rng.normal(0, 0.5, joints.shape)
        entry = {"frame_dir": f"clip{number}", "label": number % 2, "img_shape": (480, 640), "total_frames": len(lift)}
        annotations.append(entry | {"keypoint": joints[None], "keypoint_score": np.ones((1, len(lift), 17))})
    names = [entry["frame_dir"] for entry in annotations]
    path.write_bytes(pickle.dumps({"split": {"train": names[2:], "test": names[:2]}, "annotations": annotations}))
    return path


def depth_recordings(folder, takes=1):
    """A folder for each of 4 gestures, with (T, H, W) millimetres: a hand, a torso at 1 m and a wall at 2 m."""
    for sample in sa.synthetic.gestures(subjects=takes, clouds=False):
        if not 6 <= sample.label < 10:
            continue
        joints = sample.skeleton.points[::4]
        frames = np.full((len(joints), HEIGHT, WIDTH), 2000, np.uint16)
        frames[:, 60:, 110:210] = 1000
        for frame, pixels, depths in zip(frames, _pixels(joints).astype(int), 1000 * joints[..., 2], strict=True):
            for start, end in sample.skeleton.layout.bones:
                cv2.line(frame, pixels[start], pixels[end], int(depths[end]), thickness=6)
        _save(folder, sample, frames)
    return folder


def _pose(hand):
    """MediaPipe's 33 × (x, y, z, visibility) about the nose, with the right arm at this hand."""
    eye = np.array([(0.01, -0.03), (0.02, -0.03), (0.03, -0.03)])
    # The ear, mouth, shoulder, elbow, wrist, three fingers, hip, knee, ankle, heel and toe of the left side.
    across = [0.05, 0.02, 0.13, 0.17, 0.16, 0.17, 0.16, 0.15, 0.08, 0.08, 0.08, 0.08, 0.09]
    down = [-0.02, 0.04, 0.2, 0.45, 0.65, 0.7, 0.71, 0.69, 0.7, 1.1, 1.5, 1.55, 1.6]
    left = np.transpose([across, down])
    points = np.vstack([(0, 0), eye, eye * (-1, 1), np.hstack([left, left * (-1, 1)]).reshape(-1, 2)])
    points[[16, 18, 20, 22]] = hand[[0, 17, 5, 2], :2]
    return np.column_stack([points, np.zeros(33), np.arange(33) < 25])


def _pixels(joints):
    return joints[..., :2] / joints[..., 2:] * INTRINSICS[:2] + INTRINSICS[2:]


def _save(folder, sample, array):
    path = folder / sample.classes.names[sample.label] / f"subject_{sample.subject}.npy"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)
