"""Loss terms that hooks add to a model's own."""
