"""What the model does differently in a new recording. Ids, times, streaming and the wire format do not count."""
