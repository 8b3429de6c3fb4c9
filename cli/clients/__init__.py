"""Installing hooks in agents other than Claude Code. What a hook needs there as it runs is utils/clients."""
