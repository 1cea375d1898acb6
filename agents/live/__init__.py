"""A trained run on a stream of frames or poses."""
