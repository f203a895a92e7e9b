"""Clouds from depth recordings."""
