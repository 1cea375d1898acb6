import shutil

import numpy as np
import pytest
from scipy.io import loadmat
from support import MeanColour

from sportsrec_agents import Recognizer, train_run
from sportsrec_encoders import cached_bank
from sportsrec_encoders.pose.attach import with_estimated_poses
from sportsrec_encoders.pose.estimator import PoseFollower, open_estimator
from sportsrec_env.data import Layout
from sportsrec_env.data.layouts import JHMDB
from sportsrec_env.data.video import VideoStream
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError
from sportsrec_env.readers import open_dataset


@pytest.fixture
def videos(clip_folder, tmp_path):
    return shutil.copytree(clip_folder, tmp_path / "videos", ignore=shutil.ignore_patterns("*.csv"))


def test_blazepose_finds_the_labelled_joints_in_real_footage(data):
    root, estimator, errors = data / "jhmdb-sports", open_estimator(data / "models"), []
    for video in sorted(root.glob("ReCompress_Videos/golf/*.avi"))[::8]:
        follower, frames = PoseFollower(estimator), VideoStream(video, end=0.2)
        poses = [follower.pose(time, load()) for time, load in frames if follower.is_due(time)]
        found = poses[-1].converted(JHMDB)
        truth = loadmat(root / "joint_positions/golf" / video.stem / "joint_positions.mat")[
            "pos_img"
        ].T[6]
        errors.append(
            np.median(np.linalg.norm(found.points[0] - truth, axis=1)) / np.ptp(truth[:, 1])
        )
    assert len(poses) == 4
    assert np.median(errors) < 0.08


def test_blazepose_finds_nobody_in_an_empty_frame(data):
    pose = PoseFollower(open_estimator(data / "models")).pose(
        0, np.full((90, 160, 3), 99, np.uint8)
    )
    assert not pose.valid.any()


def test_without_an_estimator_video_runs_on_frames_and_says_so(videos, no_data):
    dataset = with_estimated_poses(open_dataset(videos), None, required=False)
    assert dataset.stream_names == ["rgb"]
    assert "run on their frames alone" in dataset.notes[-1]
    with pytest.raises(SportsRecError, match="--pose-model"):
        cached_bank(videos, "stgcn")
    with pytest.raises(SportsRecError, match="no such file"):
        cached_bank(videos, pose_model=videos / "absent.task")


class Darkest:
    """Takes the darkest pixel of each half for a joint, and smooths it over time."""

    layout = Layout("two", ("head", "pelvis"))

    def estimate(self, frame, memory):
        halves = np.array_split(frame.sum(-1), 2)
        points = np.array([[*np.unravel_index(half.argmin(), half.shape), 1] for half in halves])
        memory["points"] = (points + memory.get("points", points)) / 2
        return memory["points"][None]


def test_a_faulty_estimator_is_named():
    estimator = Darkest()
    estimator.estimate = lambda frame, memory: 1 / 0
    with pytest.raises(SportsRecError, match=r"Darkest failed .*ZeroDivisionError"):
        PoseFollower(estimator).pose(0, np.zeros((4, 4, 3), np.uint8))
    estimator.layout = "coco"
    with pytest.raises(SportsRecError, match="Darkest does not name its joints"):
        open_estimator(estimator)


class Flat(MeanColour):
    stream = "pose"

    def embed(self, poses):
        return poses.reshape(len(poses), -1)


def test_estimated_poses_are_the_same_live_as_in_the_bank(videos, tmp_path):
    bank = cached_bank(videos, Flat(), pose_model=Darkest(), copies=0)
    run, game = train_run(tmp_path / "run", Game(bank), "last-step"), Game(bank, "test")
    file = videos / bank.ids[game.episodes[0]].decode()
    decision = Recognizer.load(run.folder, encoder=Flat(), pose_model=Darkest()).recognise(file)
    assert decision.evidence == pytest.approx(game.evidence[: game.lengths[0]], abs=1e-4)
    with pytest.raises(SportsRecError, match="never imports code"):
        Recognizer.load(run.folder, encoder=Flat()).recognise(file)
