"""STAP, CFAR, the networks and their training."""
