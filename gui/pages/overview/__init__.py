"""Every project of every host, side by side."""
