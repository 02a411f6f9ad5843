"""What a request has changed since it was recorded, for one test and over a whole run."""
