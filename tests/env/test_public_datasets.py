import os
import pickle
import shutil
from collections import Counter

import numpy as np
import pytest
from support import athlete, noise_video

from sportsrec_env.data.splitting import find_leaks
from sportsrec_env.data.streams import BulkyStream
from sportsrec_env.errors import SportsRecError
from sportsrec_env.readers import open_dataset


@pytest.mark.parametrize(
    ("name", "protocol", "classes", "splits", "streams"),
    [
        ("utd-mhad", None, 27, (431, 430), ["pose"]),
        ("penn-action", None, 15, (1258, 1068), ["pose"]),
        ("msr-action3d", None, 20, (284, 273), ["depth", "pose"]),
        ("msr-action3d", "as1", 8, (114, 105), ["depth", "pose"]),
    ],
)
def test_real_datasets(data, name, protocol, classes, splits, streams):
    dataset = open_dataset(data / name, protocol=protocol)
    assert (dataset.name, len(dataset.class_names), dataset.stream_names) == (
        name,
        classes,
        streams,
    )
    assert (len(dataset.split("train")), len(dataset.split("test"))) == splits


@pytest.mark.parametrize("name", ["jhmdb-sports", "utd-mhad", "penn-action", "msr-action3d"])
def test_real_joints_are_named_rightly(data, name):
    clips = open_dataset(data / name).clips
    poses = [clip.streams["pose"].poses() for clip in clips[:: len(clips) // 20]]
    layout, up = poses[0].layout, 1 if poses[0].points.shape[2] == 3 else -1
    for side in ("left", "right"):
        chain = layout.find(["head", *(f"{side}_{joint}" for joint in ("shoulder", "hip", "knee"))])
        heights = [up * p.points[0, chain, 1] for p in poses if p.valid[0, chain].all()]
        assert (np.median(np.diff(heights), 0) < 0).all()


def test_jhmdb_protocols(data):
    protocols = [open_dataset(data / "jhmdb-sports", protocol=n) for n in (1, 2, 3)]
    assert len({frozenset(clip.id for clip in each.split("test")) for each in protocols}) == 3
    assert (len(protocols[0].class_names), protocols[0].stream_names) == (10, ["pose", "rgb"])


def download(root, lists, *videos):
    if lists:
        shutil.copytree(lists, root / "lists", copy_function=shutil.copyfile)
    for video in videos:
        noise_video(root / video)
    dataset = open_dataset(root)
    return dataset, [(clip.label, clip.group, clip.split) for clip in dataset.clips]


def test_ucf101(data, tmp_path):
    videos = (f"UCF-101/Archery/v_Archery_g{group}_c01.avi" for group in ("08", "01"))
    dataset, clips = download(tmp_path, data / "annotations/ucf101", *videos)
    assert clips == [("Archery", "v_Archery_g08", "train"), ("Archery", "v_Archery_g01", "test")]
    assert dataset.name == "ucf101-partial-2"
    assert "13318 of the 13320 clips" in dataset.notes[0]
    assert open_dataset(tmp_path, protocol=2).split("test")[0].group == "v_Archery_g08"


def test_hmdb51(data, tmp_path):
    lists = data / "annotations/hmdb51"
    lines = next(lists.glob("*/golf_test_split1.txt")).read_text().splitlines()
    names = {mark: name for name, mark in map(str.split, lines)}
    dataset, clips = download(tmp_path, lists, *(f"golf/{name}" for name in names.values()))
    assert Counter(split for *_, split in clips) == {"train": 1, "test": 1}
    assert "5098 of the 5100 clips" in dataset.notes[0]


def test_finegym(data, tmp_path):
    videos = (
        "A0xAXXysHUo_E_002184_002237_A_0035_0036.mp4",
        "0LtLS9wROrk_E_002407_002435_A_0003_0005.mp4",
    )
    _, clips = download(tmp_path, data / "annotations/finegym", *videos)
    assert [(label[:8], *rest) for label, *rest in clips] == [
        ("093 (UB)", "A0xAXXysHUo", "train"),
        ("078 (UB)", "0LtLS9wROrk", "test"),
    ]


def test_sports_1m(data, tmp_path):
    (tmp_path / "train_partition.txt").write_text("watch?v=a-1 1\nwatch?v=b 1,2\nwatch?v=gone 0\n")
    (tmp_path / "test_partition.txt").write_text("watch?v=c 2\n")
    dataset, clips = download(tmp_path, data / "annotations/sports-1m", "a-1.mp4", "b.mp4", "c.mkv")
    assert clips == [("boxing", "a-1", "train"), ("bowling", "c", "test")]
    assert ["several labels" in dataset.notes[0], "1 of the 3" in dataset.notes[1]] == [True, True]


def test_videobadminton(data, tmp_path):
    classes = (data / "annotations/videobadminton/classes.txt").read_text().splitlines()
    name = "2022-08-30_18-00-09_dataset_set1_009_001424_001452_A_00.mp4"
    dataset, clips = download(tmp_path, None, *(f"{label}/{name}" for label in classes))
    assert clips == [(label, "2022-08-30_18-00-09", None) for label in classes]
    assert dataset.name == "videobadminton-partial-18"


def test_ucf11(tmp_path):
    dataset, clips = download(tmp_path, None, "diving/v_diving_07/v_diving_07_02.mpg")
    assert (dataset.name, clips) == ("ucf11-partial-1", [("diving", "07", None)])


def test_kinetics(tmp_path):
    header = "label,youtube_id,time_start,time_end,split\n"
    (tmp_path / "train.csv").write_text(header + '"golf driving",-a_1,5,15,train\n')
    (tmp_path / "val.csv").write_text(header + "golf driving,b,0,10,val\n")
    (tmp_path / "test.csv").write_text("youtube_id,time_start,time_end,split\nc,0,10,test\n")
    _, clips = download(tmp_path, None, "train/-a_1_000005_000015.mp4", "val/b_000000_000010.mp4")
    assert clips == [("golf driving", "-a_1", "train"), ("golf driving", "b", "test")]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_pyskl(tmp_path, protocol):
    names, points = [f"S001C001P00{n}R001A001" for n in (1, 2)], athlete().astype(np.float16)
    people = np.stack([0 * points, points])
    entries = [
        {
            "frame_dir": name,
            "label": np.int64(n),
            "keypoint": people + n,
            "keypoint_score": np.ones(people.shape[:3]),
        }
        for n, name in enumerate(names)
    ]
    content = {"split": {"xsub_train": names[:1], "xsub_val": names[1:]}, "annotations": entries}
    (tmp_path / "ntu.pkl").write_bytes(pickle.dumps(content, protocol))
    dataset = open_dataset(tmp_path / "ntu.pkl", fps=30)
    assert [(c.label, c.group, c.split) for c in dataset.clips] == [
        ("0", "P001", "train"),
        ("1", "P002", "test"),
    ]
    assert np.array_equal(dataset.clips[0].streams["pose"].poses().points, points)
    assert (dataset.protocol, find_leaks(dataset)) == ("xsub", [])


def test_a_pickle_never_runs_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content, message in (MakesAFolder(), "never run code"), (np.array([None]), "not numbers"):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(content))
        with pytest.raises(SportsRecError, match=message):
            open_dataset(tmp_path / "a.pkl")
    assert not (tmp_path / "ran").exists()


def test_a_depth_file_that_has_gone_is_named(tmp_path):
    with pytest.raises(SportsRecError, match=r"gone\.mat: no such file"):
        _ = BulkyStream(tuple, tmp_path / "gone.mat").fingerprint
