"""Whether a change saved tokens on real tasks."""
