"""The window's colours, light and dark."""

from typing import NamedTuple


class Colors(NamedTuple):
    dark: bool
    window: str
    card: str
    inset: str
    hover: str
    border: str
    outline: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    link: str
    selection: str
    good: str
    good_wash: str
    warning: str
    warning_wash: str
    danger: str
    danger_wash: str


# fmt: off
LIGHT = Colors(
    dark=False, window="#f4f5f8", card="#ffffff", inset="#f8f9fb", hover="#eff1f5", border="#e4e7ec",
    outline="#d2d7df", text="#19202b", muted="#5c6777", faint="#8f99a8", accent="#3263e0", accent_hover="#2853c4",
    link="#2a57cf", selection="#e8eefd", good="#0b7450", good_wash="#e0f4ea", warning="#8f5700",
    warning_wash="#fdf2d9", danger="#bb2d2d", danger_wash="#fce9e8",
)
DARK = Colors(
    dark=True, window="#12151a", card="#1b1f27", inset="#161a20", hover="#262b35", border="#2a303b",
    outline="#3a424f", text="#e7eaf0", muted="#9ba5b4", faint="#6b7685", accent="#3f6fe8", accent_hover="#5380ef",
    link="#8fb0ff", selection="#222f4d", good="#5ad3a2", good_wash="#16332a", warning="#efbc5c",
    warning_wash="#372d17", danger="#ff8f88", danger_wash="#3d2123",
)
# fmt: on
