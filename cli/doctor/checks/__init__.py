"""What `hookrack doctor` looks at: each module has a `check(cwd)` that yields problems."""
