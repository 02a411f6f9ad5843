"""Format 2, which stores what repeats once, as edits, pieces and echoes. See docs/reference/file-formats.md."""
