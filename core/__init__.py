"""Everything that Tare knows and does, without Qt."""
