"""The window: Qt models and views over `tare.core`."""
