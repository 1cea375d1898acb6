import json

import numpy as np
import pytest
from support import athlete, pose_csv

from sportsrec_env.data import LAYOUTS, Layout, Poses
from sportsrec_env.data.layouts import COCO, NTU, OPENPOSE_25, OPENPOSE_25B, joint_name
from sportsrec_env.data.tracking import follow_athlete
from sportsrec_env.errors import SportsRecError
from sportsrec_env.formats import read_poses

POINTS = athlete()[:6].round(3)
TIMES = np.arange(6) / 20
CLEAN = pose_csv(TIMES, POINTS)


def scored(points, score=0.9):
    return np.concatenate([points, np.full((*points.shape[:-1], 1), score)], -1)


def check(poses, times=TIMES):
    assert poses.times == pytest.approx(times)
    assert poses.converted(COCO).points == pytest.approx(POINTS, abs=1e-3)
    assert poses.converted(COCO).valid.all()


def reversed_columns(text):
    return "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace("time", "Time (s)").replace("_", " ").encode(),
        reversed_columns(CLEAN).encode(),
        CLEAN.replace("\n", "\n\n,,\n").encode(),
        ("Serve, take 1\n\n" + CLEAN).encode(),
        CLEAN.replace(",", ", ").replace("\n", ",\n").encode(),
        f"```csv\n{CLEAN}\n```\n".encode(),
    ],
    ids=range(11),
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    check(read_poses(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,nose_x,nose_y\n0,1,tall", "line 2 has 'tall' under 'nose_y'"),
        ("time;nose_x;nose_y\n0;1,5;2.5", "one kind of decimal mark"),
        ('time,nose_x,nose_y\n0,"1,234",5', "thousands"),
        ("time,nose_x,nose_y\n0,1,5,2,5", "more cells than the header"),
        ("time,nose_x\n0,1", "no column nose_y"),
        ("time,nose_x,nose_y,nose_y\n0,1,2,3", "2 columns called 'nose_y'"),
        ("time,nose_x,nose_y\n,1,2", "line 2 has no time"),
        ("time_ms,nose_x,nose_y\n0,1,2", "unit of 'time_ms'"),
        ("take,nose_x,nose_y\na,1,2\nTotal,1,2", "line 3 is 'Total'"),
        ("a,b\n1,2", "no header line"),
        ("time,nose_x,nose_y\n0,1,é", "line 2 is not UTF-8"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content.encode("cp1252"))
    with pytest.raises(SportsRecError, match=message):
        read_poses(tmp_path / "a.csv")


def test_blanks_and_low_scores_are_masked(tmp_path):
    (tmp_path / "a.csv").write_text("time,nose_x,nose_y,nose_score\n0,1,2,\n1,,,1\n2,1,2,0\n")
    assert read_poses(tmp_path / "a.csv").valid[:, 0].tolist() == [True, False, False]


@pytest.mark.parametrize("parts", ["xyzv", "xyz"])
def test_numbered_mediapipe_landmarks(tmp_path, parts):
    header = ",".join(f"{part}{number}" for number in range(1, 34) for part in parts)
    points = np.array([[number, 2, -3, 1][: len(parts)] for number in range(33)])
    (tmp_path / "a.csv").write_text(f"{header}\n{','.join(map(str, points.ravel()))}\n")
    np.save(tmp_path / "a.npy", points[None])
    for poses in read_poses(tmp_path / "a.csv"), read_poses(tmp_path / "a.npy", 30, "blazepose"):
        assert poses.points[0, poses.layout.joints.index("right_wrist")].tolist() == [16, 2]


def test_a_joint_at_the_origin_is_lost_unless_the_pose_is_centred_on_it(tmp_path):
    points = POINTS[:3].copy()
    points[0, 5] = points[1] = 0
    points[2] -= points[2, 5]
    (tmp_path / "a.csv").write_text(pose_csv(TIMES[:3], points))
    np.save(tmp_path / "a.npy", points)
    for name in ("a.csv", "a.npy"):
        assert read_poses(tmp_path / name, 20, "coco").valid.sum(1).tolist() == [16, 0, 17]


@pytest.mark.parametrize("layout", [LAYOUTS["openpose-18"], OPENPOSE_25, OPENPOSE_25B])
def test_openpose(tmp_path, layout):
    poses = Poses.at_rate(POINTS, 20, COCO).converted(layout)
    for number, person in enumerate(poses.packed()):
        frame = {"version": 1.3, "people": [{"pose_keypoints_2d": person.ravel().tolist()}]}
        (tmp_path / f"take2_{number:012}_keypoints.json").write_text(json.dumps(frame))
    read = read_poses(tmp_path, fps=20)
    assert read.layout == layout
    check(read)


def test_alphapose_and_coco(tmp_path):
    flat = scored(POINTS).reshape(6, -1).tolist()
    results = [{"image_id": f"{n}.jpg", "keypoints": flat[n]} for n in (3, 0, 1, 2, 5, 4)]
    coco = {
        "images": [{"id": 100 - n, "file_name": f"clip7/{n:04}.jpg"} for n in range(6)],
        "annotations": [{"image_id": 100 - n, "keypoints": flat[n]} for n in range(6)],
        "categories": [{"keypoints": COCO.joints}],
    }
    for content in (results, coco):
        (tmp_path / "a.json").write_text(json.dumps(content), "utf-8-sig")
        check(read_poses(tmp_path / "a.json", fps=20))
    (tmp_path / "a.json").write_text(json.dumps(results[1:]))
    assert read_poses(tmp_path / "a.json").valid[:, 0].tolist() == [1, 1, 1, 0, 1, 1]


@pytest.mark.parametrize("layout", [None, "coco-feet"])
def test_the_body_of_a_whole_body_set(tmp_path, layout):
    people = np.pad(scored(POINTS), ((0, 0), (0, 133 - 17), (0, 0)))
    results = [{"image_id": n, "keypoints": x.ravel().tolist()} for n, x in enumerate(people)]
    (tmp_path / "a.json").write_text(json.dumps(results))
    check(read_poses(tmp_path / "a.json", 20, layout))


def test_ntu(tmp_path):
    joints = "\n".join(f"{joint} 2 3 0 0 0 0 0 0 0 0 {2 * (joint != 4)}" for joint in range(25))
    text = f"2\n1\n7205 0 1 1 1 1 0 0.1 0.2 2\n25\n{joints}\n0\n"
    (tmp_path / "a.skeleton").write_text(text)
    poses = read_poses(tmp_path / "a.skeleton")
    assert poses.points[0, NTU.joints.index("right_wrist")].tolist() == [10, 2, 3]
    assert poses.valid.sum(1).tolist() == [24, 0]
    (tmp_path / "a.skeleton").write_text(text[:200])
    with pytest.raises(SportsRecError, match=r"a\.skeleton: cannot be read"):
        read_poses(tmp_path / "a.skeleton")


def test_numpy(tmp_path):
    for points in (POINTS, scored(POINTS)):
        np.save(tmp_path / "a.npy", points)
        check(read_poses(tmp_path / "a.npy", 20, "coco"))
    np.savez(tmp_path / "a.npz", points=POINTS, times=TIMES, layout="coco")
    check(read_poses(tmp_path / "a.npz"))
    np.savez(tmp_path / "a.npz", points=POINTS, times=TIMES[1:], layout="coco")
    with pytest.raises(SportsRecError, match=r"`times` have shape \(5,\)"):
        read_poses(tmp_path / "a.npz")
    np.save(tmp_path / "a.npy", scored(POINTS / 224))
    with pytest.raises(SportsRecError, match="z or a score"):
        read_poses(tmp_path / "a.npy", 20, "coco")


def test_twenty_five_joints_do_not_decide_a_layout(tmp_path):
    points = 100 * np.random.default_rng(0).random((9, 25, 3))
    np.save(tmp_path / "a.npy", points)
    entries = [{"image_id": n, "keypoints": x.ravel().tolist()} for n, x in enumerate(points)]
    (tmp_path / "a.json").write_text(json.dumps(entries))
    for name in ("a.npy", "a.json"):
        with pytest.raises(SportsRecError, match="--layout"):
            read_poses(tmp_path / name)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_raised_right_arm_survives_every_conversion_and_flip(layout):
    points = np.ones((1, 17, 2))
    points[0, COCO.joints.index("right_wrist"), 1] = -5
    there = Poses.at_rate(points, 30, COCO).converted(layout)
    for other in LAYOUTS.values():
        raised = there.converted(other).points[0, :, 1].argmin()
        assert other.joints[raised] == "right_wrist"
        assert other.joints[other.mirror[raised]] == "left_wrist"


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_joint_has_a_bone(layout):
    assert {joint for bone in layout.bones for joint in bone} == set(range(len(layout.joints)))


def test_a_layout_of_ones_own():
    layout = Layout("rower", ("left_wrist", "oar"), extra_bones=(("left_wrist", "oar"),))
    converted = Poses.at_rate(POINTS, 20, COCO).converted(layout)
    assert layout.bones == ((0, 1),)
    assert converted.valid[0].tolist() == [True, False]


def test_joint_names():
    names = "RBigToe", "LEFT_WRIST", "l hip", "ShoulderLeft", "MidHip", "LHEE"
    expected = ["right_big_toe", "left_wrist", "left_hip", "left_shoulder", "pelvis", "lhee"]
    assert [joint_name(name) for name in names] == expected


def test_crossing_skeletons_keep_their_tracks():
    rng, steps = np.random.default_rng(0), np.arange(40)[:, None, None] * [6, 0]
    ours, theirs = scored(POINTS[0] + steps), scored(0.98 * POINTS[0] + steps[::-1])
    frames = [rng.permutation([a, b]) for a, b in zip(ours, theirs, strict=True)]
    poses = follow_athlete(np.arange(40) / 30, frames, COCO)
    assert poses.points == pytest.approx(ours[..., :2], abs=1e-3)


def test_a_bystander_is_not_taken_for_a_hidden_athlete():
    moving = athlete()[:20]
    frames = [
        [scored(POINTS[0] / 2 + 300), scored(pose)][: 1 if n == 9 else 2]
        for n, pose in enumerate(moving)
    ]
    poses = follow_athlete(np.arange(20) / 30, frames, COCO)
    assert np.flatnonzero(~poses.valid[:, 0]).tolist() == [9]
    assert poses.points[10:] == pytest.approx(moving[10:], abs=1e-3)
    early = follow_athlete(np.arange(12) / 30, frames[:12], COCO)
    assert np.array_equal(early.packed(), poses.packed()[:12])


@pytest.mark.parametrize(
    ("name", "layout", "shape", "seconds"),
    [
        ("alphapose/alphapose-results.json", "halpe", (22, 26, 2), 0.7),
        ("mediapipe/squat.csv", "custom", (853, 9, 2), 28.4),
        ("openpose/cam1_json", "openpose-25b", (100, 25, 2), 3.3),
        ("trc/Balancing_for_IK.trc", "custom", (100, 21, 3), 1.65),
    ],
)
def test_real_files(data, name, layout, shape, seconds):
    poses = read_poses(data / "pose-formats" / name)
    assert (poses.layout.name, poses.points.shape) == (layout, shape)
    assert poses.times[-1] == pytest.approx(seconds)
    hip, ankle = poses.points[0, poses.layout.find(["left_hip", "left_ankle"]), 1]
    assert (hip > ankle) == (shape[2] == 3)


def test_one_person_is_followed_through_real_openpose_frames(data):
    poses = read_poses(data / "pose-formats/openpose/cam1_json")
    hip = poses.layout.joints.index("left_hip")
    assert np.abs(np.diff(poses.points[poses.valid[:, hip], hip], axis=0)).max() < 40
