from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest
from PIL import Image
from support import noise_video, write_video

from sportsrec_agents.live import sources
from sportsrec_env.data import limits
from sportsrec_env.data.images import ImageStream
from sportsrec_env.data.video import VideoStream
from sportsrec_env.errors import SportsRecError


def counting(frames):
    return [np.full((16, 16, 3), 5 * index, np.uint8) for index in range(frames)]


def compressed(path, codec, frames, options=None, prepare=lambda track: None):
    with av.open(str(path), "w") as container:
        track = container.add_stream(codec, 25, options=options or {})
        track.codec_context.height, track.codec_context.width = frames[0].shape[:2]
        prepare(track)
        for pixels in frames:
            container.mux(track.encode(av.VideoFrame.from_ndarray(pixels.copy(), "rgb24")))
        container.mux(track.encode())
    return path


with_rotation_tags = pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write the tag"
)


@with_rotation_tags
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_red_corner_stays_put_under_every_rotation_tag(tmp_path, rotation):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:8, :8, 0] = 255
    path = write_video(tmp_path / "a.mp4", [np.rot90(upright, -rotation // 90)], rotation=rotation)
    assert np.array_equal(next(iter(VideoStream(path))).load(), upright)


@with_rotation_tags
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_tag_may_also_mirror(tmp_path, rotation):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :16] = 255
    stored = np.rot90(upright[:, ::-1], -rotation // 90)
    path = compressed(
        tmp_path / "a.mp4",
        "libx264",
        [stored] * 2,
        prepare=lambda track: track.set_display_rotation(rotation, hflip=True),
    )
    for sample in VideoStream(path):
        assert np.array_equal(sample.load() > 127, upright > 127)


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


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mts", "libx264", {"g": "15"}),
        ("a.ts", "mpeg2video", {"g": "15", "bf": "2"}),
        ("a.mpg", "mpeg1video", {"g": "15", "bf": "2"}),
        ("a.avi", "libx264", {"g": "15"}),
        ("a.avi", "mpeg4", {"g": "15", "bf": "2"}),
        ("a.flv", "libx264", {"g": "15"}),
        ("a.mp4", "libx264", {"g": "20", "x264-params": "open-gop=1:scenecut=0"}),
    ],
)
def test_a_cut_has_the_whole_videos_frames_wherever_a_seek_lands(tmp_path, name, codec, options):
    frames = [np.full((48, 64, 3), 3 * index, np.uint8) for index in range(80)]
    path = compressed(tmp_path / name, codec, frames, options)
    times, whole = zip(*((time, load()) for time, load in VideoStream(path)), strict=True)
    assert times == pytest.approx(np.arange(80) / 25)
    for first in range(1, 78, 2):
        cut = [sample.load() for sample in VideoStream(path, first / 25, (first + 2) / 25)]
        assert np.array_equal(cut, whole[first : first + 3])


def test_a_camera_is_waited_for_but_not_for_ever(tmp_path, monkeypatch):
    container = av.open(write_video(tmp_path / "a.mp4", counting(3)))
    frames = container.decode(video=0)

    class Unready:
        streams = container.streams

        def __enter__(self):
            return self

        def __exit__(self, *_):
            container.close()

        def decode(self, track):
            yield from islice(frames, 1)
            raise av.error.BlockingIOError(35, "Resource temporarily unavailable")

    monkeypatch.setattr(av, "open", lambda *_: Unready())
    monkeypatch.setattr(sources, "_PATIENCE_SECONDS", 0.5)
    samples = iter(sources.Camera(0))
    assert [sample.load()[0, 0, 0] for sample in islice(samples, 3)] == [0, 5, 10]
    with pytest.raises(SportsRecError, match="Camera 0 cannot be read"):
        next(samples)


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
