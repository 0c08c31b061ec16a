"""The cases of scripts/soak, and what they share."""
