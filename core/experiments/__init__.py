"""Whether a change saves tokens on real tasks: A/B experiments, and the reports that Cursor's agents write."""
