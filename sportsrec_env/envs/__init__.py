"""The label-or-wait game, and its forms as Gymnasium environments."""
