"""One path: a bank, a file and single frames give the same numbers."""

import json

import numpy as np
import pytest
from support import MeanColour, athlete, write_video

from sportsrec_agents import Recognizer, train_run
from sportsrec_agents.export import export_onnx
from sportsrec_agents.live.sources import Camera
from sportsrec_encoders import cached_bank
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.data import ArrayStream, Clip, Dataset, Sample, Stream
from sportsrec_env.data.video import VideoStream
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError
from sportsrec_env.formats import read_poses
from sportsrec_env.play import play


@pytest.fixture(scope="module")
def recognizer(fused_run):
    return Recognizer.load(fused_run.folder, encoder=MeanColour())


@pytest.mark.parametrize("clip", range(6))
def test_bank_file_and_pushed_frames_agree(recognizer, fused_run, clip_folder, clip):
    game = fused_run.game("test")
    rows = slice(game.first_rows[clip], game.last_rows[clip] + 1)
    file = clip_folder / game.bank.ids[game.episodes[clip]].decode()
    from_file = recognizer.recognise(file)

    recognizer.reset()
    for (time, load), pose in zip(
        VideoStream(file), read_poses(file.with_suffix(".csv")).points, strict=False
    ):
        recognizer.push(rgb=load(), pose=pose, time=1000 + time)
    pushed = recognizer.finish()

    assert recognizer.observation == pytest.approx(game.observations[rows][-1], abs=1e-4)
    for decision in (from_file, pushed):
        assert decision.evidence == pytest.approx(game.evidence[rows], abs=1e-4)
        assert decision.label == game.bank.class_names[play(game, fused_run.agent).decisions[clip]]


def coloured(label, times):
    """Grey, until it turns red or blue just before 0.5 s."""
    frames = np.full((len(times), 16, 16, 3), 100, np.uint8)
    frames[np.asarray(times) > 0.43, ..., 2 * label] = 250
    return frames


@pytest.fixture(scope="module")
def colour_recognizer(tmp_path_factory):
    rng, clips = np.random.default_rng(0), []
    for n in range(40):
        frames = coloured(n % 2, np.arange(10) / 10) + rng.integers(
            5, size=(10, 16, 16, 3), dtype=np.uint8
        )
        streams = {"rgb": ArrayStream.of(frames, 10)}
        clips.append(
            Clip(str(n), ["red", "blue"][n % 2], streams, split="train" if n > 3 else "test")
        )
    bank = cached_bank(Dataset("colours", clips, (), 0.1, 10), MeanColour(), copies=0)
    run = train_run(tmp_path_factory.mktemp("colours") / "run", Game(bank), "backward-induction")
    return Recognizer.load(run.folder, encoder=MeanColour())


@pytest.mark.parametrize(
    "times",
    [*(np.arange(fps) / fps for fps in (24, 30, 120)), [0, 0.01, 0.3, 0.31, 0.47, 0.48, 0.8, 0.9]],
    ids=["24", "30", "120", "varying"],
)
def test_red_is_red_at_the_same_time_at_any_frame_rate(colour_recognizer, tmp_path, times):
    file = write_video(tmp_path / "a.mp4", coloured(0, times) + 2, times=times)
    decision = colour_recognizer.recognise(file)
    assert (decision.label, decision.seconds, len(decision.evidence)) == ("red", 0.5, 6)


def test_decoding_stops_at_the_decision_and_skips_unseen_frames(colour_recognizer):
    loaded = []

    class Endless(Stream):
        fingerprint = ""

        def __iter__(self):
            for time in np.arange(10**5) / 30:
                assert time < 0.6
                yield Sample(
                    time, lambda time=time: loaded.append(time) or coloured(1, [time])[0] + 2
                )

    assert colour_recognizer.recognise({"rgb": Endless()}).label == "blue"
    assert loaded == pytest.approx(np.arange(6) / 10)


def test_bad_pushes_say_what_is_wrong(recognizer):
    recognizer.reset()
    with pytest.raises(SportsRecError, match="Nothing has been pushed"):
        recognizer.finish()
    assert recognizer.push(athlete()[0], 5.0) is None
    for sample, time, message in [
        (athlete()[0], 4.0, "must rise"),
        (np.zeros((9, 9, 3)), 6.0, "uint8 RGB"),
        (np.zeros((25, 2)), 6.0, r"\(17, 2\) in the coco layout"),
    ]:
        with pytest.raises(SportsRecError, match=message):
            recognizer.push(sample, time)


def test_an_absent_camera():
    with pytest.raises(SportsRecError, match="Camera 63 cannot be read"):
        next(iter(Camera(63)))


@pytest.mark.slow
def test_onnx_runtime_reproduces_a_clip(fused_bank, clip_folder, tmp_path):
    import onnxruntime

    run = train_run(tmp_path / "run", Game(fused_bank), "actrans", steps=30_000)
    export_onnx(
        run, Pipeline.load(run.folder / "model", MeanColour(), device="cpu"), tmp_path / "a.onnx"
    )
    session, game = onnxruntime.InferenceSession(tmp_path / "a.onnx"), run.game("test")
    assert json.loads(session.get_modelmeta().custom_metadata_map["step_seconds"]) == 0.1

    file = clip_folder / fused_bank.ids[game.episodes[0]].decode()
    frames = np.stack([load() for _, load in VideoStream(file)])
    features, poses = (
        MeanColour().embed(frames).astype(np.float32),
        read_poses(file.with_suffix(".csv")).packed(),
    )
    state = {
        x.name: np.zeros(x.shape, np.float32) for x in session.get_inputs() if "state" in x.name
    }
    for step in range(game.lengths[0]):
        latest = min(3 * step, len(poses) - 1)
        inputs = {"rgb_features": features[latest], "pose": poses[latest]}
        inputs |= {"present": np.ones(3, np.float32), "ended": np.array(3 * step >= len(poses))}
        action, _, observation, *carried = session.run(None, inputs | state)
        state = dict(zip(state, carried, strict=True))
        assert observation == pytest.approx(game.observations[step], abs=1e-4)
        assert action == run.agent.predict(game.observations[step])[0]
