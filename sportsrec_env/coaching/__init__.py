"""`SportsCoach-v0`: a simulated athlete who learns, and a coach who chooses what to say."""
