"""A scanner for bash, so that guards judge commands and never raw text."""
