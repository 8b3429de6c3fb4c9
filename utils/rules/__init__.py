"""The user's own rules for the security guard, and the refusals that they have excused."""
