"""Paper 2: Gaussian mixtures for banana-shaped polar measurements."""
