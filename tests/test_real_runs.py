"""Whole runs on real data, cut down to what CI has time for."""

import json
import shutil

import pytest

pytestmark = pytest.mark.slow


def test_plain_videos_go_through_run_predict_and_export(data, sportsrec, tmp_path):
    for label in ("golf", "pullup"):
        (tmp_path / "clips" / label).mkdir(parents=True)
        for video in sorted(data.glob(f"jhmdb-sports/ReCompress_Videos/{label}/*.avi"))[::4]:
            shutil.copyfile(video, tmp_path / "clips" / label / video.name)
    run = tmp_path / "run"
    sportsrec("run", tmp_path / "clips", "--step-seconds", 0.4, "--horizon", 5, "--out", run)
    result = json.loads((run / "result.json").read_text())
    assert result["settings"]["encoder"] == "swin-22k+stgcn+dtw+body"
    assert "estimated, by blazepose" in result["notes"][0]
    assert result["test"]["whole_clip_accuracy"] > 0.6

    records = result["records"]
    decision = json.loads(
        sportsrec("predict", run, tmp_path / "clips" / records["id"][0], "--json")
    )
    assert decision["label"] == result["class_names"][records["decision"][0]]
    assert decision["evidence"][-1] == pytest.approx(records["evidence"][0], abs=0.03)
    assert "reproduces" in sportsrec("export", run)
