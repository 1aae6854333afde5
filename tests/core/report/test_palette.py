from itertools import combinations

import numpy as np
import pytest

from tare.core.report.palette import LAYER_COLOURS

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHT = {
    "full": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def seen(colour, sight):
    """In CIELAB."""
    linear = ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4
    x, y, z = np.cbrt(TO_XYZ @ np.clip(SIGHT[sight] @ linear, 0, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("sight", SIGHT)
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_any_two_layers_can_be_told_apart(theme, sight):
    colours = {layer.name: seen(getattr(colour, theme), sight) for layer, colour in LAYER_COLOURS.items()}
    distance, pair = min((np.linalg.norm(colours[a] - colours[b]), (a, b)) for a, b in combinations(colours, 2))
    assert distance > 15, pair
