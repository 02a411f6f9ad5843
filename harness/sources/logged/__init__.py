"""Values and replies in the forms that loggers keep, for any source to use."""
