"""The text of a cassette file. Format 1 stores each request whole, and format 2 is `compact`."""
