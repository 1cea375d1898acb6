import csv
import json
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsrec_agents import Detector, Recognizer, Task, create_agent, train_run
from sportsrec_agents.agent import Training
from sportsrec_benchmarks.scoring.evaluator import evaluate
from sportsrec_encoders import cached_bank
from sportsrec_encoders.heads.past import Past
from sportsrec_env.envs.events import Referee
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import play
from sportsrec_env.readers import open_dataset

STREAM = "SportsRecStream-v0"
CLASSES = "=jump", "spin <b>"


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Sensor recordings with a clips.csv, as a user brings them. Each action raises a signal."""
    folder, rng = tmp_path_factory.mktemp("recordings"), np.random.default_rng(0)
    rows = [["path", "label", "start", "end", "fps", "split", "group"]]
    for number in range(5):
        signals = 0.1 * rng.normal(size=(400, 3))
        for start in range(20, 380, 50):
            start, label = start + rng.integers(10), rng.integers(2)
            signals[start : start + 15, label] += 1
            split = "train" if number < 4 else "test"
            rows.append(
                [f"{number}.npy", CLASSES[label], start / 10, start / 10 + 1.5, 10, split, number]
            )
        np.save(folder / f"{number}.npy", signals)
    with (folder / "clips.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="module")
def run(recordings, tmp_path_factory):
    game = gym.make(STREAM, dataset=recordings, encoder="precomputed", copies=1).game
    return train_run(tmp_path_factory.mktemp("runs") / "stream", game, "threshold")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    events=st.lists(st.tuples(st.integers(0, 1), st.integers(0, 40)), min_size=1, max_size=5),
    named=st.dictionaries(st.integers(0, 60), st.integers(0, 1), max_size=12),
)
def test_a_hit_is_the_first_right_label_in_time(events, named):
    referee = Referee(np.array([[0, label, s / 10, s / 10 + 0.8] for label, s in events]), 2, 0.1)
    open_events, last_hit = sorted(events), [-1, -1]
    for step, label in sorted(named.items()):
        due = [e for e in open_events if e[0] == label and e[1] <= step <= e[1] + 8 + 5]
        event = referee.judge(np.array(0), np.array(label), np.array(step), last_hit[label])
        assert (event >= 0) == bool(due)
        if due:
            open_events.remove(due[0])
            last_hit[label] = event


def test_a_sooner_hit_earns_more_and_a_repeat_costs(run):
    env = gym.make(STREAM, **run.game("test").arguments)
    _, label, start, _ = env.game.referee.events[env.game.referee.events[:, 2].argmin()]
    for delay in (0, 10):
        env.reset(options={"clip": 0})
        assert not any(env.step(2)[1] for _ in range(round(10 * start) + delay))
        (_, first, ended, *_), (_, second, *_) = env.step(int(label)), env.step(int(label))
        assert (first, second, ended) == (pytest.approx(1 - 0.2 * delay / 20), -0.75, False)


def test_a_past_with_a_memory_forgets_the_start():
    x = torch.randn(2, 30, 3, generator=torch.Generator().manual_seed(0))
    for name, reduce in (("mean", torch.mean), ("max", torch.amax)):
        first = Past(memory=4)
        pieces = getattr(first, name)(x[:, :11]), getattr(first.continued(), name)(x[:, 11:])
        assert torch.allclose(torch.cat(pieces, 1)[:, 3:], reduce(x.unfold(1, 4, 1), -1), atol=1e-5)


def test_the_bank_a_file_and_pushes_give_the_same_events(run, recordings):
    game = run.game("test")
    (actions,) = play(game, run.agent).actions
    expected = [
        (round(step / 10, 6), game.class_names[a]) for step, a in enumerate(actions) if a < 2
    ]
    assert evaluate(run.agent, game)["f1"] == 1

    detector = Detector.load(run.folder)
    found = detector.detect(detector.open(recordings / "4.npy", fps=10))
    assert [(event.seconds, event.label) for event in found] == expected
    detector.reset()
    samples = enumerate(np.load(recordings / "4.npy"))
    pushed = [event for step, sample in samples for event in detector.push(sample, 50 + step / 10)]
    assert [(event.seconds, event.label) for event in pushed] == expected
    with pytest.raises(SportsRecError, match="is a run of SportsRecStream-v0"):
        Recognizer.load(run.folder)


def test_memory_does_not_grow_with_the_stream(run):
    detector, sizes = Detector.load(run.folder), []
    tracemalloc.start()
    for step in range(1500):
        detector.push(np.array([step % 50 < 15, 0, 0], np.float32), step / 10)
        if step in (500, 1499):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000


def test_predict_writes_events_in_which_names_stay_text(run, recordings, sportsrec, tmp_path):
    predict = "predict", run.folder, recordings / "4.npy", "--fps", 10
    events = json.loads(sportsrec(*predict, "--json"))["events"]
    assert len(events) == 8
    for suffix in ("json", "csv", "vtt"):
        sportsrec(*predict, "--out", tmp_path / f"events.{suffix}")
    assert json.loads((tmp_path / "events.json").read_text())["events"] == events
    rows = list(csv.DictReader((tmp_path / "events.csv").read_text().splitlines()))
    assert {row["label"] for row in rows} == {"'=jump", "spin <b>"}
    cues = (tmp_path / "events.vtt").read_text().split("\n\n")
    assert cues[0] == "WEBVTT"
    assert cues[1].startswith(f"00:00:{events[0]['seconds']:06.3f} --> ")
    assert "spin &lt;b&gt;" in "".join(cues)
    assert "exists already" in sportsrec(*predict, "--out", tmp_path / "events.csv", fails=True)


def test_trimmed_clips_are_no_stream(clip_folder):
    with pytest.raises(SportsRecError, match="its `start` and `end`"):
        cached_bank(clip_folder, "skeleton", env="stream")


def test_a_swim_with_a_blank_label_is_refused_by_line(tmp_path):
    (tmp_path / "7").mkdir()
    header = "timestamp,ACC_0,ACC_1,ACC_2,GYRO_0,GYRO_1,GYRO_2,label"
    (tmp_path / "7/Freestyle_1.csv").write_text(f"{header}\n0,1,1,1,1,1,1,1\n9,1,1,1,1,1,1,\n")
    with pytest.raises(SportsRecError, match="line 3 has no number for label"):
        open_dataset(tmp_path)


def test_the_real_recordings_are_read(data):
    kinect, swims = open_dataset(data / "utkinect", protocol=3), open_dataset(data / "swimming")
    assert (len(kinect.clips), len(kinect.class_names)) == (199, 10)
    assert {clip.group for clip in kinect.split("test")} == {"s3"}
    walk = kinect.clips[0]
    assert (walk.label, *walk.cut[2:]) == ("walk", (252 - 190) / 30, (390 - 190) / 30)
    points, joints = (
        walk.streams["pose"].poses().points[0],
        walk.streams["pose"].poses().layout.joints,
    )
    assert joints[points[:, 1].argmax()] == "head"
    assert len({clip.cut.recording for clip in swims.clips}) == 27
    assert {c.group for c in swims.split("test")}.isdisjoint(c.group for c in swims.split("train"))


@pytest.mark.slow
def test_actrans_is_ahead_of_the_threshold():
    game, scores = gym.make(STREAM).game, []
    for name in ("actrans", "threshold"):
        agent = create_agent(name, Task.of(game))
        agent.fit(game, Training())
        scores.append(evaluate(agent, game.on("test"))["f1"])
    assert scores[0] > scores[1] > 0.85
