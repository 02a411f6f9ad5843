"""Logs with a row for each request to a model. The rows are read as pieces, which joining/ makes into conversations."""
