"""The release number. By this file's name, a hook tells our utils/ from a project's own."""

VERSION = "0.2.0"
