"""Real transcripts and kontasks, which live beside the checkout and not in it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
TRANSCRIPTS = SHARED / "transcripts"

needs_corpus = pytest.mark.skipif(not TRANSCRIPTS.is_dir(), reason="../shared is absent")
