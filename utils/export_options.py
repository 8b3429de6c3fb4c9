"""What `hookrack export` decides for each file. It leaves out every `if` that begins with a false one."""

EXPORTED_FOR = ""  # the agent that the file serves, if it was told
WITH_ADAPTERS = True  # off for a hook that works in Claude Code alone
WITH_QUESTIONS = True  # off for a hook that never asks
