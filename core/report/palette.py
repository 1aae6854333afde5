"""One colour per layer, everywhere. After Okabe and Ito's set, which colour-blind people can tell apart."""

from typing import NamedTuple

from tare.core.model.items import Layer


class Colour(NamedTuple):
    """For a light and for a dark background, as `#rrggbb`."""

    light: str
    dark: str


SLATE = Colour("#566178", "#6f798d")
SKY = Colour("#56b4e9", "#8fd0f5")
AMBER = Colour("#e39400", "#f0a818")
GREEN = Colour("#009e73", "#22b58a")
YELLOW = Colour("#ecdc4e", "#f3ea7c")
BLUE = Colour("#0072b2", "#3b8fe0")
ROSE = Colour("#cc79a7", "#dd8bbf")
VERMILION = Colour("#d55e00", "#f07a35")

LAYER_COLOURS = {
    Layer.SYSTEM: SLATE,
    Layer.TOOLS: SKY,
    Layer.RULES: AMBER,
    Layer.SKILLS: GREEN,
    Layer.AGENTS: YELLOW,
    Layer.MCP: BLUE,
    Layer.PLUGINS: ROSE,
}

SERIES_COLOURS = (BLUE, AMBER, GREEN, ROSE, SKY, VERMILION, SLATE, YELLOW)
"""For series that are not layers, in this order."""
