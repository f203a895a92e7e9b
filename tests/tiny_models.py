"""Settings under which each model trains in a moment."""

TINY = {
    "ddnet": {"network": {"width": 16}},
    "e2eet": {"size": "tiny", "network": {"stages": 3}, "encoder": {"size": 32}, "pretrained": False},
    "fppr": {"size": "tiny", "network": {"edge_widths": [16]}, "encoder": {"frames": 8, "points": 16, "basis": 32}},
}
