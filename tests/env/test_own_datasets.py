import re
import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from support import athlete, cue_dataset, noise_video, pose_csv

from sportsrec_env.data import ArrayStream, Clip, Dataset
from sportsrec_env.data.splitting import cross_validation_fold, with_splits
from sportsrec_env.errors import SportsRecError
from sportsrec_env.readers import open_dataset

POSES = pose_csv(np.arange(30) / 10, athlete()[:30])


def described(dataset):
    return [(c.id, c.label, c.group, c.split, sorted(c.streams)) for c in dataset.clips]


def test_a_folder_per_class_as_it_really_looks(tmp_path):
    noise_video(tmp_path / "Aufschlag ü/my clip.MP4")
    noise_video(tmp_path / "Aufschlag ü/v_Serve_g03_c01.avi")
    noise_video(tmp_path / "lob/anna/1.mp4")
    (tmp_path / "lob/anna/1.csv").write_text(POSES)
    (tmp_path / "lob/alone.csv").write_text(POSES)
    np.save(tmp_path / "lob/embedded.npy", np.ones((4, 8)))
    (tmp_path / "lob/frames").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "lob/frames/1.jpg")
    for junk in (".DS_Store", "lob/._x.mp4", "lob/Thumbs.db", "lob/notes.docx"):
        (tmp_path / junk).write_bytes(b"junk")

    dataset = open_dataset(tmp_path)
    assert described(dataset) == [
        ("Aufschlag ü/my clip.MP4", "Aufschlag ü", None, None, ["rgb"]),
        ("Aufschlag ü/v_Serve_g03_c01.avi", "Aufschlag ü", "g03", None, ["rgb"]),
        ("lob/alone.csv", "lob", None, None, ["pose"]),
        ("lob/anna/1.mp4", "lob", "anna", None, ["pose", "rgb"]),
        ("lob/embedded.npy", "lob", None, None, ["signals"]),
        ("lob/frames", "lob", None, None, ["rgb"]),
    ]
    assert "notes.docx" in dataset.notes[0]


def test_split_folders(tmp_path):
    for split in ("train", "Valid", "test"):
        noise_video(tmp_path / split / "lob/a.mp4")
    assert {clip.split for clip in open_dataset(tmp_path).clips} == {"train", "val", "test"}


LIST = """path,label,group,split,pose,start,end
v/a.mp4,lob,anna,train,,0.1,0.2
v/b é.mp4,smash,bo,test,p.csv,,
"""


@pytest.fixture
def listed(tmp_path):
    noise_video(tmp_path / "v/a.mp4", 9)
    noise_video(tmp_path / "v/b é.mp4")
    (tmp_path / "p.csv").write_text(POSES)
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeff"
        + LIST.replace(",", ";").replace("0.", "0,").replace("/", "\\").replace("\n", "\r\n"),
        "My clips\n\n"
        + LIST.replace("path,label", "Path, LABEL ").replace("train", "Train")
        + ",,\n",
        "\n".join(",".join(line.split(",")[::-1]) for line in LIST.splitlines()),
    ],
    ids=range(4),
)
def test_a_list_of_clips_as_people_save_it(listed, text):
    (listed / "clips.csv").write_bytes(text.encode())
    dataset = open_dataset(listed)
    assert described(dataset) == [
        ("v/a.mp4@0.1-0.2", "lob", "anna", "train", ["rgb"]),
        ("v/b é.mp4", "smash", "bo", "test", ["pose", "rgb"]),
    ]
    assert len(list(dataset.clips[0].streams["rgb"])) == 4


def test_every_bad_row_is_reported(listed):
    rows = "v/gone.mp4,lob,,,,,\nv/a.mp4,,,,,,\nv/a.mp4,lob,,dev,,,\nv/a.mp4,lob,,,,2,1\n"
    (listed / "clips.csv").write_text(LIST + rows + LIST.splitlines()[1], "utf-8")
    problems = open_dataset(listed).problems
    causes = (
        "line 4: .*gone",
        "line 5: .*label",
        "line 6: Unknown split",
        "line 7: `start`",
        "more than once",
    )
    assert len(problems) == len(causes)
    for problem, cause in zip(problems, causes, strict=True):
        assert re.search(cause, problem)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("group", "groups", "If it is 'group'"), ("smash", "Lob", "labels 'lob' and 'Lob'")],
)
def test_likely_slips_are_not_guessed_at(listed, old, new, message):
    (listed / "clips.csv").write_text(LIST.replace(old, new), "utf-8")
    with pytest.raises(SportsRecError, match=message):
        open_dataset(listed)


def test_poses_are_cut_with_their_video(listed):
    (listed / "clips.csv").write_text("path,label,pose,start,end\nv/a.mp4,lob,p.csv,0.1,0.25\n")
    poses = open_dataset(listed).clips[0].streams["pose"].poses()
    assert poses.times == pytest.approx([0, 0.1])
    assert poses.points == pytest.approx(athlete()[1:3], abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "v/a.mp4,x,anna,train,,\nv/b é.mp4,x,anna,test,,",
            "Group 'anna' is in more than one split",
        ),
        (
            "v/a.mp4,x,,train,,\nv/twin.mp4,x,,test,,",
            r"a\.mp4 \(train\) and v/twin.mp4 \(test\) have the same",
        ),
        ("v/a.mp4,x,,train,0,0.1\nv/a.mp4,x,,test,0.2,0.3", "cuts of one recording"),
    ],
)
def test_leaks_are_refused_by_name(listed, rows, message):
    shutil.copy(listed / "v/a.mp4", listed / "v/twin.mp4")
    (listed / "clips.csv").write_text(f"path,label,group,split,start,end\n{rows}", "utf-8")
    with pytest.raises(SportsRecError, match=message):
        with_splits(open_dataset(listed))


def unsplit(group_of):
    streams = ({"signals": ArrayStream.of(np.full((2, 1), n), 10)} for n in range(400))
    clips = [Clip(str(n), "ab"[n % 5 == 0], s, group_of(n)) for n, s in enumerate(streams)]
    return with_splits(Dataset("mine", clips))


def test_splits_are_drawn_by_group_and_class():
    dataset = unsplit(lambda n: str(n // 10))
    assert len({(clip.group, clip.split) for clip in dataset.clips}) == 40
    rare = Counter(clip.split for clip in dataset.clips if clip.label == "b")
    assert rare == {"train": 56, "val": 12, "test": 12}
    assert not dataset.notes


def test_it_is_said_when_there_are_no_groups():
    assert "no groups" in unsplit(lambda n: None).notes[0]


def test_cross_validation_tests_each_group_once():
    folds = [cross_validation_fold(cue_dataset(), fold, 3) for fold in range(3)]
    tested = [group for fold in folds for group in {clip.group for clip in fold.split("test")}]
    assert sorted(map(int, tested)) == list(range(60))
