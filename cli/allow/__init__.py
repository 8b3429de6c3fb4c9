"""`hookrack allow`, and the words with which other commands offer it."""
