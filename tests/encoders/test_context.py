"""What heads are given, and remember, in a stream."""

import numpy as np
import pytest
import torch
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from sportsrec_encoders import Signature, create_encoder
from sportsrec_encoders.heads.context import ContextHead
from sportsrec_encoders.heads.excerpts import Excerpts, Script
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Poses
from sportsrec_env.data.layouts import COCO
from sportsrec_env.data.recordings import Event
from sportsrec_env.sim.clips import Take


def excerpts(signals, events):
    """Of recordings with ten samples a second, and the classes a to d and no action."""
    timelines = [Timeline(np.arange(len(x)) / 10, x.astype(np.float32)) for x in signals]
    scripts = [Script.of(e, len(x) / 10, "abcd-") for x, e in zip(signals, events, strict=True)]
    rows = np.array([(n, *row) for n, s in enumerate(scripts) for row in s.stretches(3.2)])
    how = {"memory": 16, "scripts": scripts, "stretches": rows[:, :3]}
    return Excerpts(timelines, rows[:, 3].astype(int), 0.1, 32, torch.device("cpu"), **how)


def test_a_trace_fades_alike_in_one_piece_and_in_two():
    x, first, kept = torch.rand(2, 30, 3), Past(), np.exp(-1 / 8)
    pieces = first.fading(x[:, :11], 8), first.continued().fading(x[:, 11:], 8)
    expected = lfilter([1 - kept], [1, -kept], x.numpy(), axis=1)
    assert torch.cat(pieces, 1).numpy() == pytest.approx(expected, abs=1e-5)


def test_a_passage_is_labelled_as_it_is_seen_and_keeps_to_its_recording():
    clock = np.arange(200)[:, None] / 10
    passages = excerpts([clock], [[Event("a", 2, 3), Event("b", 10, 16)]]).passages(120)
    batch = passages.batch(np.arange(len(passages)), np.random.default_rng(0))
    times, labels = batch.features[batch.real_steps][:, 0], batch.step_labels[batch.real_steps]
    assert times[labels == 0].aminmax() == pytest.approx((2, 2.9))
    assert times[labels == 1].aminmax() == pytest.approx((10, 15.9))
    assert (batch.features[:, 3] > batch.features[:, 0]).all()
    assert (batch.weights()[~batch.real_steps] == 0).all()


def test_the_context_tells_like_actions_apart_by_the_one_before():
    rng, signals, events = np.random.default_rng(0), [], []
    for number in range(44):
        signal, start = 0.1 * rng.normal(size=(120, 3)), rng.integers(70, 100)
        signal[10:20, number % 2] += 1  # five seconds or more before the action
        signal[start : start + 10, 2] += 1
        signals.append(signal)
        events.append(
            [Event("cd"[number % 2], 1, 2), Event("ab"[number % 2], start / 10, start / 10 + 1)]
        )
    torch.manual_seed(0)
    head = ContextHead(Signature((3,), 5))
    head.fit(excerpts(signals[:32], events[:32]), rng)
    logits = head(torch.tensor(np.stack(signals[32:])).float(), Past())[1]
    steps = [round(10 * event.start) + 8 for _, event in events[32:]]
    assert logits[range(12), steps, 1].argmax(-1).tolist() == [0, 1] * 6


def test_body_reads_a_move_alike_whichever_way_it_faces():
    joints = Take((7, 0, 0), "football_kick").performance().points
    points = np.stack([joints[name] for name in COCO.joints], 1)[:20]
    turned = points @ Rotation.from_euler("y", 2).as_matrix() + 3
    front = create_encoder("body").make_front(Signature((17, 4), 3, COCO))
    one, other = (
        front(torch.tensor(Poses.at_rate(x, 30, COCO).packed())[None], Past())[0]
        for x in (points, turned)
    )
    assert one.std() > 0.3
    assert ((one - other).abs().amax(0) > 1e-3).sum() == 2  # which say the way that it faces
