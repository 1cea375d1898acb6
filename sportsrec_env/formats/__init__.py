"""Single files: tables, and poses as the usual tools write them."""

from sportsrec_env.formats.poses import POSE_SUFFIXES, read_poses

__all__ = ["POSE_SUFFIXES", "read_poses"]
