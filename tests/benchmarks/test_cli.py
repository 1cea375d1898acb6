import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import cue_dataset, write_video

from sportsrec_benchmarks.cli import make_parser
from sportsrec_env.bank import Bank
from sportsrec_env.data.video import VideoStream

COLOUR = "--encoder", "support:MeanColour"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def embeddings(tmp_path):
    for clip in cue_dataset(train=20, test=0).clips:
        (folder := tmp_path / "embeddings" / clip.label / clip.group).mkdir(parents=True)
        np.save(folder / "clip.npy", clip.streams["signals"].arrays()[1])
    return tmp_path / "embeddings"


def test_help_imports_no_library():
    program = (
        "import sys; from sportsrec_benchmarks.cli import make_parser; make_parser().print_help();"
    )
    program += "assert 'numpy' not in sys.modules"
    assert b"leaderboard" in subprocess.check_output([sys.executable, "-c", program])


def test_the_version_is_the_changelogs_latest(capsys):
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
    with pytest.raises(SystemExit, match="0"):
        make_parser().parse_args(["--version"])
    assert capsys.readouterr().out.split() == ["sportsrec", re.search(r"## (\d\S+)", changelog)[1]]


def test_run_predict_and_evaluate_on_embeddings_made_elsewhere(sportsrec, embeddings, tmp_path):
    assert "Whole-clip accuracy" in sportsrec(
        "run", embeddings, "--fps", 10, "--agent", "threshold"
    )
    run = tmp_path / "runs/embeddings-threshold-1"
    result = json.loads((run / "result.json").read_text())
    assert {"settings", "seed", "versions", "bank_hash", "train_seconds"} <= set(result)
    assert (result["test"]["clips"], result["test"]["whole_clip_accuracy"]) == (9, 1)
    assert str(tmp_path) not in json.dumps(result)

    records = result["records"]
    decision = json.loads(sportsrec("predict", run, embeddings / records["id"][0], "--json"))
    assert decision["label"] == result["class_names"][records["decision"][0]]
    assert decision["seconds"] == pytest.approx(0.1 * records["step"][0])
    assert decision["evidence"][-1] == pytest.approx(records["evidence"][0], abs=1e-3)
    assert decision["confidence"] == max(decision["evidence"][-1])

    assert "self-reported" in sportsrec("leaderboard")
    assert json.loads(sportsrec("evaluate", run, "--json")) == result["test"]
    assert "self-reported" not in sportsrec("leaderboard")


def test_encode_train_evaluate(sportsrec, clip_folder, tmp_path):
    sportsrec("encode", clip_folder, *COLOUR, "--horizon", 6, "--out", "a.bank")
    assert "exists already" in sportsrec(
        "encode", clip_folder, *COLOUR, "--out", "a.bank", fails=True
    )
    sportsrec("train", "a.bank", "--agent", "fixed-step", "--wait-cost", 0.01, "--out", "run")
    assert not (tmp_path / "run/result.json").exists()
    moved = (tmp_path / "a.bank").rename(tmp_path / "b.bank")
    assert "no bank there" in sportsrec("evaluate", "run", fails=True)
    assert "6 test clips" in sportsrec("evaluate", "run", "--bank", moved)
    assert Bank(moved).horizon == 6


def test_predict_writes_an_annotated_video(sportsrec, fused_run, clip_folder, tmp_path):
    video = next(clip_folder.glob("test/golf_swing/*/5.mp4"))
    plain = sportsrec("predict", fused_run.folder, video, *COLOUR)
    assert sportsrec("predict", fused_run.folder, video, *COLOUR, "--out", "a.mp4") == plain
    assert "after 0.70 s" in plain
    assert len(list(VideoStream(tmp_path / "a.mp4"))) == 22 + 30


def test_benchmark_sweeps_and_skips_what_is_done(sportsrec, embeddings, tmp_path):
    command = "benchmark", "--tasks", embeddings, "--agents", "threshold", "random", "--seeds", 0
    command += "--wait-costs", 0.01, 0.1, "--folds", 2
    assert "fold 2 of 2" in sportsrec(*command)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*/*/result.json")}
    assert len(written) == 8
    written.popitem()[0].unlink()
    sportsrec(*command)
    assert len(list(tmp_path.glob("runs/*/*/result.json"))) == 8
    assert all(path.stat().st_mtime_ns == time for path, time in written.items())


def test_reward_agents_are_also_ranked_on_a_budget(sportsrec, cue_bank, monkeypatch):
    from sportsrec_agents.sb3.presets import PRESETS

    monkeypatch.setitem(vars(PRESETS["ppo"]), "steps", 5000)
    out = sportsrec("benchmark", "--tasks", cue_bank.path, "--agents", "ppo", "--seeds", 0)
    assert out.count("hindsight oracle") == 2
    assert "rewards only, 100,000 steps" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere"], "nowhere: no such folder"),
        (["run", "--agent", "dqm"], "Did you mean 'dqn'?"),
        (["run", "--encoder", "swim"], "Did you mean 'swin'?"),
        (["run", "--no-evidence"], "actrans needs the evidence"),
        (["run", "--device", "tpu"], "not available"),
        (["run", "--fusion", "blend"], "Unknown fusion"),
        (["encode", ".", "--out", "a.bank"], "not a dataset layout"),
        (["evaluate", "."], "no run there"),
        (["predict", ".", "a.mp4"], "no run there"),
        (["leaderboard"], "no results"),
        (["benchmark", "--tasks", "built-in", "nowhere"], "nowhere: no such folder"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(sportsrec, tmp_path, arguments, message):
    error = sportsrec(*arguments, fails=True)
    assert message in error
    assert error.count("\n") == 1
    assert not [path for path in tmp_path.rglob("*") if path.name != "runs"]


def test_broken_files_are_listed_together(sportsrec, clip_folder, tmp_path):
    folder = shutil.copytree(clip_folder, tmp_path / "clips")
    assert "18 readable clips in 3 groups, with pose, rgb" in sportsrec("check", folder)
    first, second, *_ = sorted(folder.glob("train/*/*/*.mp4"))
    table = next(folder.glob("test/*/*/*.csv"))
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:999])
    table.write_text("time,nose_x,nose_y\n0,1,oops\n")
    for command in (["check", folder], ["run", folder, *COLOUR, "--out", "run"]):
        error = sportsrec(*command, fails=True)
        assert all(str(file) in error for file in (first, second, table))
    assert [path.name for path in tmp_path.iterdir()] == ["clips"]

    shutil.copy(next(folder.glob("test/golf_swing/*/*.mp4")), folder / "train/golf_swing/twin.mp4")
    assert "twin.mp4 (train)" in sportsrec("check", folder, fails=True)


def test_check_encoder(sportsrec, tmp_path):
    assert "samples embedded a second" in sportsrec("check-encoder", "support:MeanColour")
    source = "class Smooth:\n    def embed(self, x):\n        return (x + x[-1]).mean((1, 2))"
    (tmp_path / "smoothing.py").write_text(source)
    assert "looks ahead" in sportsrec("check-encoder", "smoothing:Smooth", fails=True)


def test_demo(sportsrec, tmp_path):
    table = sportsrec("demo")
    assert all(word in table for word in ("simulated", "actrans", "threshold", "random"))
    assert len(list(VideoStream(tmp_path / "runs/demo.gif"))) > 6


@pytest.mark.parametrize(
    ("env", "agents", "heading"),
    [
        ("sense", ["never-look", "single-look"], "Looks"),
        ("stream", ["threshold", "random"], "Event F1"),
        ("coach", ["silence", "largest-deviation"], "Worse off"),
    ],
)
def test_every_environment_reaches_the_leaderboard(sportsrec, tmp_path, env, agents, heading):
    sportsrec("benchmark", "--env", env, "--agents", *agents, "--seeds", 0, "--out", tmp_path)
    for run in tmp_path.glob("*/*"):
        sportsrec("evaluate", run)
    table = sportsrec("leaderboard", tmp_path, "--out", tmp_path.with_name(f"{env}-site"))
    assert heading in table
    assert table.count("reproduced") == 2

    (result := run / "result.json").write_text(
        result.read_text().replace('"return":', '"return":9,"was":')
    )
    assert "disagrees with itself" in sportsrec("leaderboard", tmp_path, fails=True)
    assert "--drill does not apply" in sportsrec("run", "--drill", "forehand", fails=True)


@pytest.mark.parametrize("method", ["clustering", "autocorrelation"])
def test_keyframes_find_the_extremes_of_a_move(sportsrec, tmp_path, method):
    frames = np.zeros((90, 48, 48, 3), np.uint8)
    for index, frame in enumerate(frames):
        # Wide at 0.25 s and tall at 0.75 s, each second.
        half = np.rint(7 + 5 * np.sin(2 * np.pi * index / 30) * np.array([1, -1])).astype(int)
        frame[24 - half[1] : 24 + half[1], 24 - half[0] : 24 + half[0]] = 255
    video, sheet = write_video(tmp_path / "move.mp4", frames), tmp_path / "sheet.png"
    out = sportsrec("keyframes", video, "--method", method, "--count", 2, "--out", sheet)
    swings = sorted(
        np.sin(2 * np.pi * float(time))
        for time in re.findall(r"\d\.\d\d", out.partition(" at ")[2])
    )
    assert swings[0] < -0.6 < 0.6 < swings[1]
    assert Image.open(sheet).size == (2 * 244, 264)
