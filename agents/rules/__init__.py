"""Rules to beat, for each environment."""
