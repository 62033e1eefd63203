"""Fusion of several sensors."""
