"""Data that ships with Tare."""

from pathlib import Path

FOLDER = Path(__file__).parent
