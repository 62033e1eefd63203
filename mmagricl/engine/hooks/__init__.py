"""Hooks, from which methods are composed."""
