import shutil

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import MeanColour

from sportsrec_encoders import cached_bank
from sportsrec_env.data.video import VideoStream
from sportsrec_env.rendering.movie import write_movie
from sportsrec_env.rendering.pages import line_chart
from sportsrec_env.rendering.panel import HEIGHT, STAGE, WIDTH


def test_the_picture_follows_the_episode():
    env = gym.make("SportsRec-v0", render_mode="rgb_array", split="test")
    env.reset(options={"clip": 3})
    first = env.render()
    for _ in range(6):
        env.step(env.wait_action)
    later = env.render()
    env.step(3)
    decided = env.render()
    assert (first.shape, first.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    assert (first[:, :STAGE] != later[:, :STAGE]).any()
    assert np.array_equal(later[:, :STAGE], decided[:, :STAGE])
    red, green, _ = decided[310, STAGE + 30].astype(int)
    assert green > red + 50


def test_record_video(tmp_path):
    env = gym.wrappers.RecordVideo(
        gym.make("SportsRec-v0", render_mode="rgb_array"), str(tmp_path / "v")
    )
    env.reset(options={"clip": 0})
    for action in (14, 14, 0):
        env.step(action)
    env.close()
    assert len(list(VideoStream(next(tmp_path.glob("v/*.mp4"))))) >= 3


def test_a_window_shows_the_same_picture():
    import pygame

    shown, drawn = (gym.make("SportsRec-v0", render_mode=mode) for mode in ("human", "rgb_array"))
    shown.reset(seed=0)
    drawn.reset(seed=0)
    window = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    shown.close()
    assert np.array_equal(window, drawn.render())


def test_own_clips_are_shown_while_they_are_there(clip_folder, tmp_path, caplog):
    folder = shutil.copytree(clip_folder, tmp_path / "clips")
    bank = cached_bank(folder, MeanColour(), copies=0)

    def stage():
        envs = gym.make_vec("SportsRec-v0", 2, bank=bank, render_mode="rgb_array")
        envs.reset(seed=0)
        return envs.render()[1][:, :STAGE]

    assert stage().mean() > 60
    shutil.rmtree(folder)
    assert stage().mean() < 30
    assert "Only the evidence is drawn" in caplog.text


@pytest.mark.parametrize(("fps", "frames"), [(30, 30), (15, 15), (1, 1)])
def test_a_gif_keeps_the_pace(tmp_path, fps, frames):
    panels = (np.full((8, 8, 3), 8 * shade, np.uint8) for shade in range(frames))
    write_movie(tmp_path / "a.gif", panels, fps)
    with Image.open(tmp_path / "a.gif") as gif:
        assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) == 1000


@pytest.mark.parametrize("values", [[1, 1], [1, 1 + 1e-15]])
def test_a_flat_line_is_charted(values):
    assert len(line_chart("", "", {"flat": ([0, 1], values)}).lines["flat"].split()) == 2
