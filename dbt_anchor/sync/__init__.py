"""Takes up the analysts' edits of the sheet with no deployment."""
