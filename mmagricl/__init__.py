"""Continual learning for plant images."""
