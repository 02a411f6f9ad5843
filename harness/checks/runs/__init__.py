"""Which call each run of a watched tool was for, and how its arguments and its value compare with the call's."""
