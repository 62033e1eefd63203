"""Seeded synthetic data sets, for the demo and for tests."""
