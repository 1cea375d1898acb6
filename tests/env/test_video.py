from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from support import noise_video, write_video

from sportsrec_env.data import limits
from sportsrec_env.data.images import ImageStream
from sportsrec_env.data.video import VideoStream
from sportsrec_env.errors import SportsRecError


def counting(frames):
    return [np.full((16, 16, 3), 5 * index, np.uint8) for index in range(frames)]


@pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write the tag"
)
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_red_corner_stays_put_under_every_rotation_tag(tmp_path, rotation):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:8, :8, 0] = 255
    path = write_video(tmp_path / "a.mp4", [np.rot90(upright, -rotation // 90)], rotation=rotation)
    assert np.array_equal(next(iter(VideoStream(path))).load(), upright)


def test_pixels_are_made_square(tmp_path):
    path = write_video(tmp_path / "a.mp4", counting(2), pixel_aspect=Fraction(2))
    assert next(iter(VideoStream(path))).load().shape == (16, 32, 3)


def test_times_come_from_the_frames(tmp_path):
    times = [0, 0.02, 0.1, 0.11, 0.5]
    path = write_video(tmp_path / "a.mp4", counting(5), times=times)
    assert [sample.time for sample in VideoStream(path)] == pytest.approx(times, abs=1e-3)


def test_frames_without_times_or_a_count_are_spaced_evenly(tmp_path):
    path = write_video(tmp_path / "raw.h264", counting(6), fps=25)
    assert [sample.time for sample in VideoStream(path)] == pytest.approx(np.arange(6) / 25)


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_a_cut_has_its_own_clock(tmp_path, suffix):
    samples = list(VideoStream(write_video(tmp_path / f"a{suffix}", counting(40), 10), 2.0, 2.3))
    assert [sample.time for sample in samples] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert [sample.load()[0, 0, 0] for sample in samples] == [100, 105, 110, 115]


def test_metadata_need_not_be_utf8(tmp_path):
    path = write_video(tmp_path / "é a.avi", counting(3), title="title-XX")
    path.write_bytes(path.read_bytes().replace(b"title-XX", b"title-\xe9\xff"))
    assert len(list(VideoStream(path))) == 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_grey_of_16_bits_keeps_its_brightness(tmp_path, suffix):
    Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(tmp_path / f"1{suffix}")
    assert next(iter(ImageStream(tmp_path, 10))).load()[0, 0].tolist() == [100] * 3


def test_images_are_in_natural_order(tmp_path):
    for number in (10, 2, 1):
        Image.new("RGB", (4, 4), (number, 0, 0)).save(tmp_path / f"f{number}.PNG")
    (tmp_path / "._f3.png").write_bytes(b"junk")
    assert [sample.load()[0, 0, 0] for sample in ImageStream(tmp_path, 10)] == [1, 2, 10]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_FRAME_SIDE", 8, "pixels a side"),
        ("MAX_CLIP_SECONDS", 0.05, "lasts"),
        ("MAX_VIDEO_BYTES", 9, "larger"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, message):
    path = noise_video(tmp_path / "a.mp4", 9)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SportsRecError, match=message):
        next(iter(VideoStream(path)))


@pytest.mark.parametrize(
    ("name", "frames", "seconds", "shape"),
    [
        ("backstroke.mp4", 251, 8.33, (360, 632)),
        ("badminton_drop.mp4", 22, 0.7, (768, 1280)),
        ("basketball_crowd.mp4", 300, 9.98, (240, 426)),
        ("cartoon.gif", 30, 2.9, (273, 314)),
        ("golf_portrait.mp4", 264, 8.78, (492, 354)),
        ("no_duration.webm", 74, 4.87, (720, 1280)),
        ("non_square_pixels.mp4", 280, 9.96, (256, 427)),
        ("var_fps_video.mp4", 300, 14.93, (128, 128)),
    ],
)
def test_real_videos(data, name, frames, seconds, shape):
    samples = list(VideoStream(data / "videos" / name))
    assert len(samples) == frames
    assert samples[-1].time == pytest.approx(seconds, abs=0.01)
    assert samples[0].load().shape == (*shape, 3)


def test_a_real_phone_clip_is_turned_clockwise(data):
    path = data / "videos/video_90.mov"
    with av.open(path) as container:
        stored = next(container.decode(video=0)).to_ndarray(format="rgb24")
    assert np.array_equal(next(iter(VideoStream(path))).load(), np.rot90(stored, -1))
