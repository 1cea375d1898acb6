"""Pictures of an episode: the frame, the skeleton, the evidence and the decision."""
