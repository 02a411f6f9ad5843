"""Format 2, which stores once what a recording repeats: as edits, pieces and echoes. See docs/cassette-files.md."""
