"""Message logs in which a row is one conversation, but not in the form of any model's API."""
