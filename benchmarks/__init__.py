"""Scoring, benchmarks, the leaderboard and the command line."""
