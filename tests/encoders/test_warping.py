import numpy as np
import pytest
import torch
from support import MOVES, athlete
from torch.nn import functional as F

from sportsrec_encoders import Signature, create_encoder
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.warping import Warping
from sportsrec_encoders.skeleton.augment import mirror
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Poses
from sportsrec_env.data.layouts import COCO


def spelt(*words):
    return F.one_hot(torch.tensor([list(map(int, word)) for word in words]), 6).float()[:, :, None]


@pytest.fixture
def warping():
    """Two classes that have the same moments in another order."""
    warping = Warping(views=1, width=6, steps=6, classes=2, each=1)
    warping.remember(spelt("012345", "043215"), torch.arange(2)[:, None].expand(2, 6))
    return warping


def mismatch(logits):
    return (-logits).exp()[:, -1, 0] - 0.01


def test_tempo_does_not_matter_and_order_does(warping):
    for word, label in ("0011223345", 0), ("0245", 0), ("04432155", 1):
        distances = mismatch(warping(spelt(word), Past()))[0]
        assert distances[label] == pytest.approx(0, abs=1e-6)
        assert distances[1 - label] >= 0.24


def test_a_match_begins_with_the_clip_but_anywhere_in_a_stream(warping):
    assert mismatch(warping(spelt("45"), Past()))[0, 0] == pytest.approx(1)
    distances = mismatch(warping(spelt("0123455555543"), Past(memory=6)))[0]
    assert distances[1] < 0.2 < distances[0]


def test_one_example_is_enough_at_another_tempo_and_in_a_mirror():
    lines = [Poses.at_rate(athlete(move), 30, COCO) for move in MOVES]
    examples = Examples(
        [Timeline(p.times, p.packed()) for p in lines], np.arange(3), 0.1, 25, torch.device("cpu")
    )
    head = create_encoder("dtw").make_head(Signature((17, 3), 3, COCO))
    head.fit(examples, np.random.default_rng(0))
    quicker = torch.tensor(np.stack([p.packed()[:44:4] for p in lines]))
    plain, mirrored = (head(x, Past())[1][:, -1] for x in (quicker, mirror(quicker, head.skeleton)))
    assert (plain.argmax(-1) == torch.arange(3)[:, None]).all()
    assert mirrored[:, 3:].numpy() == pytest.approx(plain[:, 3:].numpy(), abs=1e-3)
    assert mirrored[:, :3].numpy() != pytest.approx(plain[:, :3].numpy(), abs=0.1)
