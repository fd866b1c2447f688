"""Detect and track ground targets in range-Doppler maps."""
