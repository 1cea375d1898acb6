"""Fusion: from each branch's embedding and logits to one embedding and calibrated evidence."""
