"""What the changes saved, and what has grown since."""
