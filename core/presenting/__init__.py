"""What the window shows and follows, worked out without Qt."""
