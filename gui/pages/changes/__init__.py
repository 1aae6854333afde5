"""What Tare has changed, and the way back from each change."""
