"""Installing hooks in agents other than Claude Code. What a hook needs there at run time is in utils/clients."""
