"""The session files of coding agents, in which each line is at most one message."""
