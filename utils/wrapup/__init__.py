"""The living summary of a session, which outlasts its compactions."""
