"""Running the hooks' judgements over past transcripts, for `hookrack replay`."""
