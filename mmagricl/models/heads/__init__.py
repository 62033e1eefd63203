"""Graft's branches and arbiter, and the count head."""
