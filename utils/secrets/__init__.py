"""Finding secrets in text: by shape, by the name or place that holds them, and as private keys."""
