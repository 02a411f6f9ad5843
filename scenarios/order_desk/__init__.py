"""An order desk: seven tools over SQLite, and a loop on the plain openai SDK."""
