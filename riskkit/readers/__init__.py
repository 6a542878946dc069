"""Files to data: formats, the column mapping, and checks of what was read."""
