"""The causal ST-GCN, and what it makes of raw poses."""
