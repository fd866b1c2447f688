"""Comparing results with truth: ROC, calibration and track metrics."""
