"""Clutter, targets, the fitted sensor model and the tracking scenarios."""
