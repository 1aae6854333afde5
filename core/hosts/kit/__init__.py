"""What hosts are built from. docs/architecture.md says how to add one."""
