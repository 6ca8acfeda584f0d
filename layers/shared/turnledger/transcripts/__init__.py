"""Readers that make turns of the transcripts that agents write. Start at `reading`."""
