"""Geometry, frames, detection tables and their files."""
