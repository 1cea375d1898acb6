"""`sportsrec study`: measurements that do not fit the leaderboard. Each gives rows of a table."""

from typing import Any

Rows = list[dict[str, Any]]

# By name: the function, which is imported only when it is run, and the dataset that it needs.
STUDIES = {
    "form": ("form:good_or_bad", "pose-trainer"),
    "names": ("names:from_names_alone", "jhmdb-sports"),
    "athlete": ("athlete:against_silhouettes", "jhmdb-sports"),
    "shrinkage": ("robustness:under_noise", "utd-mhad"),
    "new-classes": ("learning:adding_classes", "msr-action3d"),
    "conditions": ("conditions:under_shift", None),
    "scale": ("scale:time_and_memory", None),
}
