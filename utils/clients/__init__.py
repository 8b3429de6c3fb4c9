"""Other agents, translated to and from Claude Code's protocol, so that no hook needs to know about them."""
