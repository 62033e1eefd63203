"""Labelled images: readers, checks, data sets and drawn examples."""
