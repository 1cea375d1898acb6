"""`actrans`: deep Q-learning that takes label values from the evidence and learns to wait."""
