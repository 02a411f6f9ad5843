"""Tell a misspelt name of a tool or an argument from the name of another one."""
