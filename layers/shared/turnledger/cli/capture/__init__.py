"""Capture: the hook that agents run, the sender behind it, and the commands that set it up."""
