"""The jobs of main_path.py, done competently with other tools."""

import numpy as np
import torch
from numpy_peers import centres, points_of, spread
from PIL import Image, ImageEnhance


def numpy_recipe(clip, seed):
    """Crop, rotate and zoom about the centre as one matrix. It checks nothing and knows no missing joints."""
    rng = np.random.default_rng(seed)
    choice, u, v, angle, factor = rng.random(5)
    ratio, angle, factor = 0.9 if choice < 0.5 else 0.95, np.radians(30 * angle - 15), 0.9 + 0.2 * factor
    (centre,) = centres(clip[None])
    centred = clip - np.tile(centre, (clip.shape[1], 1))
    offset = (1 - ratio) * 1.25 * np.abs(centred).max() * np.array([2 * u - 1, 2 * v - 1, 0], np.float32)
    cos, sin = np.cos(angle), np.sin(angle)
    matrix = (np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * (factor / ratio)).astype(np.float32)
    shift = np.tile((centre - offset @ matrix).astype(np.float32), (clip.shape[1], 1))
    return (centred.reshape(-1, 3) @ matrix).reshape(clip.shape) + shift


def turn_and_zoom_matrices(count, rng):
    angles, matrices = np.radians(rng.uniform(-15, 15, count)), np.zeros((count, 3, 3), np.float32)
    matrices[:, 0, 0] = matrices[:, 1, 1] = np.cos(angles)
    matrices[:, 1, 0], matrices[:, 0, 1], matrices[:, 2, 2] = np.sin(angles), -np.sin(angles), 1
    return matrices * rng.uniform(0.9, 1.1, (count, 1, 1)).astype(np.float32)


def numpy_affine(clips, matrices):
    """Matrices about each clip's mean."""
    middles, moved = centres(clips), (points_of(clips) @ matrices).reshape(clips.shape)
    moved += spread(middles - middles @ matrices, clips)
    return moved


def numpy_resample(clips, frames):
    positions = np.linspace(0, clips.shape[1] - 1, frames, dtype=np.float32)
    before = np.minimum(positions.astype(int), clips.shape[1] - 2)
    first = clips[:, before]
    return first + (positions - before).astype(np.float32)[:, None, None] * (clips[:, before + 1] - first)


def batched_features(clips, rng):
    poses = torch.from_numpy(numpy_affine(numpy_resample(clips, 32), turn_and_zoom_matrices(len(clips), rng)))
    rows, columns = torch.triu_indices(clips.shape[2], clips.shape[2], 1)
    return torch.cdist(poses, poses)[..., rows, columns]


def albumentations_recipe():
    """The crop, the turn and the zoom are one warp."""
    import albumentations as A

    warp = A.Affine(scale=(0.95, 1.22), translate_percent=(-0.05, 0.05), rotate=(-15, 15), keep_ratio=True, p=1)
    return A.Compose([warp, A.RandomBrightnessContrast(0.2, 0.2, p=1)])


def pillow_recipe(pixels, rng):
    picture, size = Image.fromarray(pixels), len(pixels)
    side = size * rng.choice([0.9, 0.95]) / rng.uniform(1, 1.1)
    left, top = rng.uniform(0, size - side, 2)
    picture = picture.resize((size, size), Image.BILINEAR, (left, top, left + side, top + side))
    picture = ImageEnhance.Brightness(picture.rotate(rng.uniform(-15, 15), Image.BILINEAR)).enhance(
        rng.uniform(0.8, 1.2)
    )
    return np.asarray(ImageEnhance.Contrast(picture).enhance(rng.uniform(0.8, 1.2)))
