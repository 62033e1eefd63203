"""Class-incremental detectors."""
