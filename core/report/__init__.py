"""Documents, their five formats, and the before and after report."""
