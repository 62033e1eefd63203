"""Domain-incremental leaf counters."""
