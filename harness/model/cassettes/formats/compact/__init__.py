"""The three ways in which format 2 stores once what a recording repeats. docs/cassette-files.md describes them."""
