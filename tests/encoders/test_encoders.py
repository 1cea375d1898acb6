from itertools import product

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from support import MOVES, MeanColour, athlete

from sportsrec_encoders import Signature, create_encoder, list_encoders
from sportsrec_encoders.branch import make_branches
from sportsrec_encoders.examine import examine
from sportsrec_encoders.frames import timm_encoder
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_encoders.skeleton.augment import mirror
from sportsrec_encoders.skeleton.motion import Skeleton
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import LAYOUTS, Clip, Poses, PoseStream
from sportsrec_env.data.layouts import COCO
from sportsrec_env.errors import SportsRecError
from sportsrec_env.sim.clips import Take

LIGHT = {
    "stgcn",
    "dtw",
    "body",
    "skeleton",
    "depth-views",
    "depth-motion",
    "precomputed",
    "signals",
}
HEAVY = set(list_encoders()) - LIGHT
FRAMES = np.stack([Take((n, 0, 0), "tennis_serve").painter().paint(24) for n in (1, 7)])


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n in HEAVY)) for n in list_encoders()]
)
def test_every_encoder_keeps_the_contract(name):
    findings, _ = examine(make_branches(name)[0], None, "cpu")
    assert len(findings) == 7
    assert not any(findings.values())


@pytest.mark.parametrize(
    ("precision", "least"), [("fp32", 0.999999), ("auto", 0.999), ("int8", 0.95)]
)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize(("name", "tag"), [("swin", "ms_in1k"), ("swin-22k", "ms_in22k_ft_in1k")])
def test_swin_is_timms_pretrained_model(name, tag, precision, least, device):
    if (precision, device) == ("int8", "cuda"):
        pytest.skip("int8 is for CPUs")
    model = timm.create_model(f"swin_tiny_patch4_window7_224.{tag}", pretrained=True, num_classes=0)
    mean, std = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.no_grad():
        expected = model.eval()(((torch.tensor(FRAMES) / 255 - mean) / std).permute(0, 3, 1, 2))
    features = create_encoder(name, device=device, precision=precision).embed(FRAMES)
    assert (features.shape, features.dtype) == ((2, 768), np.float32)
    assert torch.cosine_similarity(torch.tensor(features), expected).min() >= least


def test_int8_gives_a_frame_the_same_features_in_any_company():
    encoder, frames = create_encoder("swin", device="cpu", precision="int8"), FRAMES[[0, 1, 1]]
    assert np.array_equal(encoder.embed(frames)[:1], encoder.embed(frames[0][None]))


def test_any_timm_model_by_name_and_depth_through_it():
    (branch,) = make_branches("resnet18.a1_in1k", ["depth"])
    depth = np.zeros((2, 60, 80))
    depth[:, 10:50, 30:50] = 2000 + np.arange(20)
    depth[1] /= 1000  # the same in metres
    features = branch.embed(depth)
    assert features.shape == (2, 512)
    assert features[0] == pytest.approx(features[1], abs=0.05)


def test_depth_motion_sees_which_way_an_arm_goes_and_nothing_of_a_still_body():
    maps = np.zeros((8, 120, 160))
    maps[:, 20:110, 70:90] = 2000
    for frame in range(8):
        maps[frame, 30 + 2 * frame : 38 + 2 * frame, 90:120] = 1890
    (branch,) = make_branches("depth-motion")

    def down_and_up(clip):
        front_flow = branch.embed(clip).sum(0)[:560].reshape(2, 8, -1)[1].sum(1)
        return front_flow[2], front_flow[6]

    assert np.greater(*down_and_up(maps))
    assert np.less(*down_and_up(maps[::-1]))
    assert not branch.embed(maps[[0, 0, 0]]).any()
    assert branch.embed(maps / 1000) == pytest.approx(branch.embed(maps), abs=1e-3)


@pytest.mark.parametrize(("tag", "resizing"), [("tv_in1k", "BILINEAR"), ("a1_in1k", "BICUBIC")])
def test_frames_are_resized_as_the_weights_were_trained(monkeypatch, tag, resizing):
    monkeypatch.setattr(timm_encoder, "_pretrained", timm.create_model)
    frame = np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype=np.uint8)
    resized = np.array(Image.fromarray(frame).resize((224, 224), Image.Resampling[resizing]))
    encoder = create_encoder(f"resnet18.{tag}", device="cpu")
    ours, expected = (encoder.normalise(torch.tensor(x[None])) for x in (frame, resized))
    assert (ours - expected).abs().mean() < 0.005


def test_weights_that_do_not_exist_are_not_blamed_on_the_connection():
    with pytest.raises(SportsRecError, match=r"Did you mean 'resnet18\.a1_in1k'"):
        create_encoder("resnet18.a1_in1")
    untrained = next(name for name in timm.list_models() if not timm.is_model_pretrained(name))
    with pytest.raises(SportsRecError, match="no pretrained weights"):
        create_encoder(untrained)


def test_without_its_weights_an_encoder_stops(monkeypatch):
    def offline(*_, **__):
        raise OSError("no connection")

    monkeypatch.setattr(timm, "create_model", offline)
    timm_encoder._pretrained.cache_clear()
    with pytest.raises(SportsRecError, match=r"pretrained weights .* could not be loaded"):
        create_encoder("swin").embed(FRAMES)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_stgcn_takes_any_layout_and_streams(layout):
    poses = torch.tensor(Poses.at_rate(athlete()[:9], 30, COCO).converted(layout).packed())[None]
    head = create_encoder("stgcn").make_head(Signature(poses.shape[2:], 3, layout)).eval()
    whole, past = head(poses, Past())[0], Past()
    for step in range(9):
        assert torch.allclose(head(poses[:, step : step + 1], past)[0], whole[:, step], atol=1e-4)
        past = past.continued()


def test_only_a_learned_adjacency_is_trained():
    for name, learned in ("stgcn", True), ("stgcn-fixed", False):
        head = create_encoder(name).make_head(Signature((17, 3), 3, COCO))
        assert head.graph.blocks[0].adjacency.requires_grad == learned


def test_a_bent_knee_is_the_same_mirrored_or_scaled():
    points, skeleton = athlete("football_kick"), Skeleton(COCO)

    def knee(poses, side):
        bones = skeleton(poses, Past()).bone[0, :, COCO.find([f"{side}_knee", f"{side}_ankle"])]
        return torch.cosine_similarity(bones[:, 0], bones[:, 1])

    poses, scaled = (
        torch.tensor(Poses.at_rate(x, 30, COCO).packed())[None] for x in (points, 5 * points + 9)
    )
    assert knee(poses, "right").min() < 0.8
    assert torch.allclose(knee(poses, "right"), knee(mirror(poses, skeleton), "left"), atol=1e-4)
    assert torch.allclose(knee(poses, "right"), knee(scaled, "right"), atol=1e-4)


def test_stgcn_learns_the_moves(fused_bank):
    pipeline, right = Pipeline.load(fused_bank.path / "model", MeanColour()), []
    for number, move in product(range(10, 25), MOVES):
        poses = Poses.at_rate(athlete(move, number)[:46], 60, COCO)
        _, evidence = pipeline.observe(Clip("", "", {"pose": PoseStream(lambda p=poses: p)}))
        right.append(fused_bank.class_names[evidence[-1, 0].argmax()] == move)
    assert np.mean(right) > 0.8


def test_unknown_names():
    with pytest.raises(SportsRecError, match="Did you mean 'stgcn'"):
        create_encoder("stgnc")
    with pytest.raises(SportsRecError, match="could not be made"):
        create_encoder("no_such_module:Encoder")


def test_moves_that_are_each_others_mirror_image_stay_apart(monkeypatch):
    head = create_encoder("stgcn").make_head(Signature((17, 3), 3, COCO))
    monkeypatch.setattr(head, "_fit_graph", lambda *_: None)
    rng, clips = np.random.default_rng(0), []
    for label in [0, 1, 2] * 8:
        points = athlete("gymnastics_cartwheel")[0] + rng.normal(size=(12, 17, 2))
        points[..., int(label == 2)] += np.arange(12)[:, None] * (4 if label else -4)
        clips.append(Timeline(np.arange(12) / 10, Poses.at_rate(points, 10, COCO).packed()))
    head.fit(Examples(clips, np.arange(24) % 3, 0.1, 12, torch.device("cpu")), rng)
    assert head.mirrors.tolist() == [False, False, True]  # to the left, to the right, and down
