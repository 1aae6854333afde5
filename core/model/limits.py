"""Bounds on input, far above real use. Past one, Tare names the cause and carries on with the rest."""

FILE_BYTES = 64 * 2**20
PROSE_BYTES = 4 * 2**20
NESTING = 100
ITEMS = 20_000
WALK_ENTRIES = 100_000
