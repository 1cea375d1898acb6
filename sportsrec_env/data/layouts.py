"""Skeleton layouts: which joints there are, in which order, and how bones join them.

Joints are named as in COCO, from the athlete's own left and right, with `head`, `neck`, `chest`,
`spine`, `pelvis`, `*_hand` and `*_foot` beside them. Names are what layouts have in common.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sportsrec_env.errors import SportsRecError, look_up

# A joint that a layout lacks is estimated as the mean of these.
STAND_INS = {
    "neck": ("left_shoulder", "right_shoulder"),
    "pelvis": ("left_hip", "right_hip"),
    "spine": ("left_shoulder", "right_shoulder", "left_hip", "right_hip"),
    "head": ("nose",),
    "nose": ("head",),
}

_SIDES = {"l": "left", "r": "right", "left": "left", "right": "right"}
_SYNONYMS = {
    **dict.fromkeys(["hip", "mid_hip", "c_hip", "hip_center", "spine_base"], "pelvis"),
    **{f"{side}_foot_index": f"{side}_big_toe" for side in ("left", "right")},
}

_PARENTS = {"spine": "pelvis", "chest": "spine", "neck": "chest", "head": "neck", "nose": "head"}
for _side in ("left", "right"):
    for _root, _chain in (
        ("neck", "shoulder elbow wrist hand hand_tip"),
        ("pelvis", "hip knee ankle foot"),
        ("nose", "eye ear"),
        *((f"{_side}_eye", corner) for corner in ("eye_inner", "eye_outer")),
        ("nose", "mouth"),
        *((f"{_side}_wrist", finger) for finger in ("thumb", "index", "pinky")),
        *((f"{_side}_ankle", part) for part in ("heel", "big_toe", "small_toe")),
    ):
        _names = [f"{_side}_{part}" for part in _chain.split()]
        _PARENTS.update(zip(_names, [_root, *_names], strict=False))

# Joined directly where a layout has no joints down the middle of the body to hang them on.
_TORSO = (
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
    ("left_shoulder", "left_hip"),
    ("right_shoulder", "right_hip"),
    *((top, f"{side}_shoulder") for top in ("head", "nose") for side in ("left", "right")),
)


@dataclass(frozen=True)
class Layout:
    """Joint names in order. Bones follow from the names; `extra_bones` joins unusual joints."""

    name: str
    joints: tuple[str, ...]
    extra_bones: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "joints", tuple(self.joints))
        object.__setattr__(self, "extra_bones", tuple(map(tuple, self.extra_bones)))
        if not self.joints or len(set(self.joints)) < len(self.joints):
            raise SportsRecError(f"Layout {self.name!r} must name each of its joints once.")
        if unknown := {joint for bone in self.extra_bones for joint in bone} - set(self.joints):
            raise SportsRecError(f"Layout {self.name!r} has bones to no joint: {sorted(unknown)}.")

    def find(self, names: Iterable[str]) -> list[int]:
        """The indices of these joints, or none if any is lacking."""
        names = list(names)
        return [self.joints.index(name) for name in names] if {*names} <= {*self.joints} else []

    @cached_property
    def bones(self) -> tuple[tuple[int, int], ...]:
        """Pairs of joint indices, the one nearer the pelvis first."""
        pairs, loose = list(self.extra_bones), set()
        for joint in self.joints:
            parent = _PARENTS.get(joint)
            while parent and parent not in self.joints:
                parent = _PARENTS.get(parent)
            if parent:
                pairs.append((parent, joint))
            else:
                loose.add(joint)
        pairs += [pair for pair in _TORSO if loose.intersection(pair)]
        return tuple((found[0], found[1]) for pair in pairs if (found := self.find(pair)))

    @cached_property
    def mirror(self) -> tuple[int, ...]:
        """For each joint, the index of its twin on the other side, or its own."""
        twins = map(other_side, self.joints)
        return tuple((self.find([twin]) or [own])[0] for own, twin in enumerate(twins))


LAYOUTS: dict[str, Layout] = {}


def register_layout(layout: Layout) -> Layout:
    """Make a layout known by its name."""
    if LAYOUTS.setdefault(layout.name, layout) != layout:
        raise SportsRecError(f"Another layout is already called {layout.name!r}. Rename yours.")
    return layout


def get_layout(layout: str | Layout) -> Layout:
    """A layout by its name, or from its joints' names with commas between them."""
    if isinstance(layout, Layout):
        return layout
    if "," in layout:
        return Layout("custom", tuple(map(joint_name, layout.split(","))))
    return look_up("layout", layout, LAYOUTS)


def joint_name(name: str) -> str:
    """Our spelling of `RBigToe`, `LEFT_WRIST`, `l hip`, `ShoulderLeft` and the like."""
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+", name.strip())
    words = [word.lower() for word in words]
    for place in (0, -1):
        if len(words) > 1 and words[place] in _SIDES:
            words.insert(0, _SIDES[words.pop(place)])
            break
    spelt = "_".join(words)
    return _SYNONYMS.get(spelt, spelt)


def other_side(joint: str) -> str:
    """`left_wrist` → `right_wrist`. A joint in the middle keeps its name."""
    other = {"left": "right", "right": "left"}
    return "_".join(other.get(word, word) for word in joint.split("_"))


def layout_of(joints: Iterable[str]) -> Layout:
    """A layout of these joints, whatever their order: a registered one if it has just those."""
    names = set(joints)
    known = (layout for layout in LAYOUTS.values() if set(layout.joints) == names)
    return next(known, None) or Layout("custom", tuple(sorted(names)))


def _define(name: str, joints: str) -> Layout:
    """`lr:x` is short for `left_x right_x`, and `rl:x` for the reverse."""
    names: list[str] = []
    for word in joints.split():
        order, _, parts = word.rpartition(":")
        names += [f"{_SIDES[side]}_{part}" for side in order for part in parts.split(",")] or [word]
    return register_layout(Layout(name, tuple(names)))


_LIMBS = "lr:shoulder lr:elbow lr:wrist lr:hip lr:knee lr:ankle"
_KINECT_LIMBS = "lr:shoulder,elbow,wrist,hand lr:hip,knee,ankle,foot"

COCO = _define("coco", f"nose lr:eye lr:ear {_LIMBS}")
PENN_ACTION = _define("penn-action", f"head {_LIMBS}")
JHMDB = _define("jhmdb", "neck spine head rl:shoulder rl:hip rl:elbow rl:knee rl:wrist rl:ankle")
UTD_MHAD = _define("utd-mhad", f"head neck spine pelvis {_KINECT_LIMBS}")
MSR_ACTION3D = _define(
    "msr-action3d",
    "lr:shoulder neck spine lr:hip pelvis lr:elbow lr:wrist lr:hand lr:knee lr:ankle lr:foot head",
)
KINECT = _define("kinect", f"pelvis spine neck head {_KINECT_LIMBS}")
NTU = _define("ntu", f"pelvis spine neck head {_KINECT_LIMBS} chest lr:hand_tip,thumb")

_ARMS, _LEGS = "rl:shoulder,elbow,wrist", "rl:hip,knee,ankle"
_FEET = "lr:big_toe,small_toe,heel"
OPENPOSE_18 = _define("openpose-18", f"nose neck {_ARMS} {_LEGS} rl:eye rl:ear")
OPENPOSE_25 = _define("openpose-25", f"nose neck {_ARMS} pelvis {_LEGS} rl:eye rl:ear {_FEET}")
OPENPOSE_25B = _define("openpose-25b", f"nose lr:eye lr:ear {_LIMBS} neck head {_FEET}")
COCO_FEET = _define("coco-feet", f"nose lr:eye lr:ear {_LIMBS} {_FEET}")
HALPE = _define(
    "halpe", f"nose lr:eye lr:ear {_LIMBS} head neck pelvis lr:big_toe lr:small_toe lr:heel"
)
BLAZEPOSE = _define(
    "blazepose",
    "nose lr:eye_inner,eye,eye_outer lr:ear lr:mouth lr:shoulder lr:elbow lr:wrist lr:pinky "
    "lr:index lr:thumb lr:hip lr:knee lr:ankle lr:heel lr:big_toe",
)
