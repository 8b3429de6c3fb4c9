"""`hookrack status`: what each session is doing, and what happened while you were away."""
