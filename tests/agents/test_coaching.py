import json
import re
import shutil

import numpy as np
import pytest
from support import pose_csv

from sportsrec_agents.coaching import Coach
from sportsrec_agents.coaching.measures import MEASURES, measure
from sportsrec_benchmarks.studies.form import good_or_bad
from sportsrec_env.data import Poses
from sportsrec_env.data.layouts import COCO


def squats(seed, depth=60.0, period=2.0, count=4, side="right", start=0.0):
    """From the side, in pixels. `depth` is the knee's angle at its lowest, half a period in."""
    rng, times = np.random.default_rng(seed), np.arange(round(30 * period * count) + 1) / 30
    bend = (
        np.radians(180 - depth - rng.normal(0, 1.5))
        * np.sin(np.pi * (times / period + start)) ** 2
        / 2
    )
    forwards, up = np.c_[np.sin(bend), -np.cos(bend)], np.array([0, -1.0])
    joints = {"ankle": np.zeros((len(times), 2)), "knee": 40 * forwards}
    joints["hip"] = joints["knee"] + 40 * forwards * [-1, 1]
    joints["shoulder"] = joints["hip"] + 50 * up
    joints["elbow"] = joints["shoulder"] + [25, 5]
    joints["wrist"] = joints["elbow"] + [22, -10]
    points = np.full((len(times), 17, 2), np.nan)
    for name, point in joints.items():
        points[:, COCO.joints.index(f"{side}_{name}")] = point * [1 if side == "right" else -1, 1]
    return Poses.at_rate(200 + points + rng.normal(0, 0.2, points.shape), 30, COCO)


@pytest.fixture(scope="module")
def coach():
    return Coach([squats(seed, period=1.8 + seed / 10) for seed in range(5)])


@pytest.mark.parametrize("change", [[1, 1], [-1, 1], [0.01, 0.01]])
def test_a_knee_of_60_degrees_reads_so_mirrored_or_scaled(change):
    poses = squats(0, period=6, count=1)
    knee = measure(Poses.at_rate(poses.points * change, 30, COCO))[
        :, [m.name for m in MEASURES].index("right knee")
    ]
    assert knee.min() == pytest.approx(60, abs=1.5)


@pytest.mark.parametrize(
    "other", [{}, {"period": 3}, {"side": "left"}, {"start": 0.4}, {"count": 1}]
)
def test_good_form_gets_no_correction(coach, other):
    assert coach.review(squats(9, **other)).corrections == []


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_fault_is_told_with_its_size_and_moment(coach, side):
    review = coach.review(squats(9, depth=90, side=side))
    knee = review.corrections[0]
    assert re.fullmatch(rf"{side} knee \d\d° too straight at \d\.\d s", knee.text)
    assert knee.degrees == pytest.approx(30, abs=4)
    assert knee.seconds % 2 == pytest.approx(1, abs=0.2)
    assert (review.movement.count, review.per_minute) == (4, pytest.approx(30, rel=0.03))


@pytest.mark.parametrize(
    ("count", "rests"),
    [(4, {0: 3}), (4, {-1: 3}), (4, {0: 2.5, -1: 2.5}), (4, {0: 12, -1: 12}), (10, {300: 3})],
    ids=str,
)
def test_standing_still_is_no_repetition(coach, count, rests):
    points = squats(9, count=count).points
    counts = np.ones(len(points), int)
    counts[list(rests)] += [round(30 * seconds) for seconds in rests.values()]
    points = points.repeat(counts, 0)
    points += np.random.default_rng(0).normal(0, 0.2, points.shape)
    review = coach.review(Poses.at_rate(points, 30, COCO))
    assert (review.movement.count, review.corrections) == (count, [])
    assert review.per_minute == pytest.approx(30, rel=0.06)


def test_a_single_move_is_found_between_rests():
    coach = Coach([squats(seed, count=1) for seed in range(5)])
    points = np.pad(squats(9, count=1).points, ((150, 30), (0, 0), (0, 0)), "edge")
    assert coach.review(Poses.at_rate(points, 30, COCO)).corrections == []


@pytest.fixture
def files(tmp_path):
    def write(name, poses):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(pose_csv(poses.times, poses.points))
        return path

    for seed in range(4):
        write(f"good/{seed}.csv", squats(seed))
    dated = {"<img src=x> 2027-03-20.csv": 80, "2027-03-01.csv": 110, "VID_20270308_1.csv": 95}
    return [write(name, squats(7, depth)) for name, depth in dated.items()], tmp_path / "good"


def test_dated_clips_show_progress(sportsrec, files, tmp_path):
    clips, good = files
    out = sportsrec("coach", *clips, "--reference", good, "--out", tmp_path / "report.html")
    assert "4 repetitions at 30 a minute" in out
    report = json.loads((tmp_path / "report.json").read_text())
    assert [entry["date"][-2:] for entry in report["progress"]] == ["01", "08", "20"]
    assert (np.diff([entry["severity"] for entry in report["progress"]]) < 0).all()
    assert min(report["angles"]["right knee"]) == pytest.approx(80, abs=5)
    assert "need dates" in sportsrec("coach", *good.iterdir(), "--reference", good, fails=True)
    assert "no reference" in sportsrec("coach", clips[0], "--reference", clips[0], fails=True)


def test_a_report_never_takes_the_place_of_a_pose_file(sportsrec, files):
    (clip, *_), good = files
    arguments = "--reference", good, "--out", clip.with_suffix(".html"), "--overwrite"
    assert "taken for the poses" in sportsrec("coach", clip, *arguments, fails=True)


@pytest.mark.slow
def test_the_report_in_chromium(sportsrec, files, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    sportsrec(
        "coach", *files[0], "--reference", files[1], "--out", report := tmp_path / "report.html"
    )
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert "<img src=x>" in page.locator("h1").inner_text()
        assert "too straight" in page.locator(".correction").first.inner_text()
        assert page.locator("svg[aria-label=Progress] polyline").count() == 2
        assert page.locator(".pose .marked").first.bounding_box()["height"] > 5
        assert requests == [report.as_uri()]


@pytest.mark.slow
def test_good_form_is_told_from_bad_on_real_clips(data):
    assert good_or_bad(data / "pose-trainer", [])[-1]["balanced accuracy"] >= 0.85


@pytest.mark.slow
def test_a_video_is_reviewed(data, sportsrec):
    videos = sorted(data.glob("jhmdb-sports/ReCompress_Videos/golf/*.avi"))[:4]
    report = json.loads(sportsrec("coach", videos[0], "--reference", *videos[1:], "--json"))
    assert any("elbow" in name for name in report["angles"])
