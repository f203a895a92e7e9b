"""Means, spreads and paired differences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def summarise(names: Sequence[str], accuracies: NDArray[np.float64]) -> dict[str, Any]:
    """Set each policy against the first, from accuracies of shape (policies, splits, seeds).

    Runs on one split share its test clips, so they are not independent: each seed gives one score, its mean over the
    splits. With a single seed, the splits are the scores instead.
    """
    _, splits, seeds = accuracies.shape
    by_split = seeds == 1 and splits > 1
    scores = accuracies.mean(axis=2 if by_split else 1)
    rows = []
    for index, (name, own) in enumerate(zip(names, scores, strict=True)):
        gains, repeated = own - scores[0], len(own) > 1
        rows.append(
            {
                "policy": name,
                "mean": float(own.mean()),
                "std": float(own.std(ddof=1)) if repeated else None,
                "difference": float(gains.mean()) if index else None,
                "interval": _interval(gains) if index and repeated else None,
                "scores": own.tolist(),
            }
        )
    return {"paired_by": "split" if by_split else "seed", "policies": rows}


def _interval(values: NDArray[np.float64]) -> list[float]:
    """Student's 95% interval for the mean."""
    from scipy.special import stdtrit

    margin = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return [float(values.mean() - margin), float(values.mean() + margin)]
