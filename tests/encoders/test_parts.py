"""The published methods' parts. A bank is built only if its heads are causal and stream alike."""

import json

import numpy as np
import pytest
import torch
from support import cue_dataset

from sportsrec_agents import Recognizer, train_run
from sportsrec_benchmarks.recipes import RECIPES
from sportsrec_encoders import Signature, cached_bank, create_encoder, make_branches
from sportsrec_encoders.checks import check_head
from sportsrec_encoders.frames.athlete import AthleteDetector, Scene, overlaps
from sportsrec_encoders.fusion.scores import ScoreFusion
from sportsrec_encoders.heads import layers
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.pretraining import OBJECTIVES
from sportsrec_encoders.heads.swarms import fish_swarm, particle_swarm
from sportsrec_encoders.registry import HEADS, create_head
from sportsrec_encoders.stepping import Stepper
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data.layouts import COCO
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError

slow = pytest.mark.slow
SVMS = ["svm,projection=pca", "svm,projection=random", "svm,projection=none,local=1"]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[slow] * (n not in ("tcn", "probe"))) for n in [*HEADS, *SVMS]]
)
def test_a_head_learns_keeps_the_promises_and_compiles(name):
    clips = cue_dataset(train=12, test=0).clips
    labels = np.array(["abc".index(clip.label) for clip in clips])
    timelines = [Timeline(*clip.streams["signals"].arrays()) for clip in clips]
    examples = Examples(timelines, labels, 0.1, 8, torch.device("cpu"))
    torch.manual_seed(0)
    head = create_head(name, Signature((4,), 3, horizon=8))
    head.fit(examples, np.random.default_rng(0))
    features = examples.batch(np.arange(len(clips))).features
    logits = head.eval().requires_grad_(False)(features, Past())[1]
    assert (logits[:, -1, 0].argmax(-1).numpy() == labels).mean() > 0.95
    assert not any(check_head(head, features[0]).values())

    stepper = Stepper(head, [(4,)])
    state = stepper.start
    for step in range(8):
        _, stepped, state = stepper([features[:1, step : step + 1].numpy()], state)
    assert stepper._session
    assert stepped[0, 0] == pytest.approx(logits[0, -1].numpy(), rel=1e-3, abs=1e-3)


def test_shrinkage_zeroes_what_is_small_for_its_channel():
    x = torch.tensor([5, 5, 5, 0.1, -5]).view(1, 5, 1) * torch.ones(4)
    shrunk = layers.Shrinkage(4).shrink(x, Past())[0]
    assert (shrunk[3] == 0).all()
    assert ((shrunk[4] > -5) & (shrunk[4] < 0)).all()


def test_attention_prefers_the_step_that_it_scores_highest():
    attention, x = layers.Attention(1), torch.tensor([0.0, 1, 0, 0]).view(1, 4, 1)
    for weight in attention.parameters():
        torch.nn.init.constant_(weight, 3 * (weight.ndim - 1))
    assert attention(x, Past())[0, -1, 1] > 0.8


def test_segments_keep_the_order_of_their_means():
    pooled = layers.Segments(3, 6)(torch.arange(6.0).view(1, 6, 1), Past())[0]
    assert pooled[2].tolist() == [0.5, 2, 0, 1.25]
    assert pooled[5].tolist() == [0.5, 2.5, 4.5, 2.5]


def test_each_pretraining_asks_for_its_own():
    code, features = torch.zeros(1, 6, 4), torch.zeros(1, 6, 2)
    moved = features.clone()
    moved[0, 1] = 9
    plain, variational, temporal = (objective(2, 4) for objective in OBJECTIVES.values())
    assert (plain(code, moved) != plain(code, features))[0].tolist() == [0, 1, 0, 0, 0, 0]
    assert (temporal(code, moved) != temporal(code, features))[0].tolist() == [0, 1, 1, 1, 1, 0]
    assert not torch.equal(variational(code, features), variational(code, features))


def test_the_swarms_do_better_than_as_many_random_tries():
    rng, tries = np.random.default_rng(0), []

    def fitness(position):
        tries.append(position)
        return -np.square(position - 0.8).sum()

    for search in (
        lambda: fish_swarm(fitness, 20, rng),
        lambda: particle_swarm(fitness, rng.random((16, 20)), rng),
    ):
        tries.clear()
        assert fitness(search()) > max(map(fitness, rng.random((len(tries), 20))))


def test_rules_of_fusion():
    # Two branches lean to class 0, and one is sure of class 1.
    own = torch.tensor([[0.55, 0.45], [0.55, 0.45], [0.02, 0.98]])

    def verdict(rule, present=(1, 1, 1)):
        return ScoreFusion(rule, 3)(own, torch.tensor(present).float()).tolist()

    assert verdict("vote")[0] > 0.5 > verdict("scores")[0] > verdict("adaptive")[0]
    assert verdict("adaptive", (1, 1, 0)) == pytest.approx([0.55, 0.45], abs=1e-3)


class Deaf:
    stream = "signals"

    def embed(self, samples):
        return samples[:, 3:]


@pytest.mark.parametrize(
    "fusion",
    [
        "vote",
        "scores",
        "adaptive",
        "learned",
        pytest.param("sum", marks=slow),
        pytest.param("joint", marks=slow),
    ],
)
def test_a_fusion_leans_on_the_useful_stream_and_runs_live(fusion, tmp_path):
    dataset = cue_dataset(train=6, test=6)
    bank = cached_bank(
        dataset,
        ["precomputed~mlp,width=8" if fusion == "joint" else "precomputed", Deaf()],
        fusion=fusion,
        copies=0,
    )
    fused, _, deaf = bank.whole_clip_accuracy("test")
    assert fused == 1 > deaf + 0.3
    run = train_run(tmp_path / "run", Game(bank), "last-step")
    recognizer, test = Recognizer.load(run.folder, encoder=Deaf()), Game(bank, "test")
    recognizer.recognise(dataset.split("test")[0].streams)
    assert recognizer.observation == pytest.approx(test.observations[test.last_rows[0]], abs=1e-4)


def moving_patch(shift, frames=5, seed=0):
    rng = np.random.default_rng(seed)
    pictures = np.tile(
        rng.integers(90, 130, (30, 40, 1), np.uint8).repeat(4, 0).repeat(4, 1), (frames, 1, 1, 3)
    )
    patch = rng.integers(256, size=(10, 10, 1), dtype=np.uint8).repeat(4, 0).repeat(4, 1)
    for frame, picture in enumerate(pictures):
        left, top = np.array([60, 40]) + frame * np.array(shift)
        picture[top : top + 40, left : left + 40] = patch
    return pictures


def test_flow_pictures_show_which_way_things_move():
    class Middle:
        def embed(self, frames):
            return frames[:, 60, 80]

    (branch,) = make_branches([Middle()])
    flow = type(branch)(branch.name, "flow", branch.encoder)
    first, right = flow.embed(moving_patch([3, 0], 2))
    assert first.tolist() == [127, 127, 0]
    assert right[0] > 190 > 64 > flow.embed(moving_patch([0, -3], 2))[1, 1]


def test_trajectories_follow_what_moves():
    (branch,) = make_branches("trajectories")
    described = branch.embed(moving_patch([3, 0]))
    assert not described[0].any()
    real = described[3][described[3][:, -1] > 0]
    assert np.median(real[:, :8].reshape(-1, 4, 2).sum(1), 0) == pytest.approx([1, 0], abs=0.1)
    assert not branch.embed(moving_patch([0, 0])).any()


def test_skeleton_features_by_kind_and_by_joints():
    still = torch.rand(1, 1, 17, 3).index_fill(-1, torch.tensor(2), 1).expand(1, 3, 17, 3)

    def features(options):
        return create_encoder(f"skeleton,{options}").make_front(Signature((17, 3), 2, COCO))(
            still, Past()
        )

    assert not features("features=dynamic/offset").any()
    assert [
        features(f"features=static,joints={j}").shape[-1] for j in ("all", "major", "trunk")
    ] == [68, 52, 36]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("skeleton~lstm", "Unknown head 'lstm'"),
        ("skeleton~segments,segments=0", "segments must be like 3"),
        ("skeleton,joint=all", "Did you mean 'joints'"),
        ("stgcn,time=lstm", "Unknown time"),
    ],
)
def test_a_slip_in_a_spec_is_named(spec, message):
    with pytest.raises(SportsRecError, match=message):
        make_branches(spec)


@slow
def test_mining_and_clustering_leave_one_box_on_the_athlete():
    def scene(seed):
        before, frame = moving_patch([3, 0], 2, seed)
        before[20:60, 5:45] = frame[20:60, 5:45] = before[40:80, 60:100]  # a still bystander
        return Scene(before, frame, np.array([63, 40, 103, 80]) / [160, 120, 160, 120])

    detector, test = AthleteDetector().fit([scene(seed) for seed in range(12)]), scene(99)
    (box,) = detector.detect(test.before, test.frame)
    assert overlaps(box, test.box) > 0.5
    assert len(detector.windows(test.before, test.frame)[0]) > 1


@slow
def test_text_names_a_picture_with_no_example():
    encoder = create_encoder("text")
    pictures = np.zeros((2, 64, 64, 3), np.uint8)
    pictures[0, ..., 0] = pictures[1, ..., 2] = 255
    scores = encoder.embed(pictures) @ encoder.embed_text(["A blue picture", "A red picture"]).T
    assert scores.argmax(1).tolist() == [1, 0]


def test_every_recipe_names_parts_that_exist():
    for recipe in RECIPES.values():
        assert {b.stream for b in make_branches(recipe.encoding(recipe.encoders)["encoder"])} == {
            *recipe.encoders
        }


@slow
@pytest.mark.parametrize("recipe", ["clustering", "fish-swarm", "multistream"])
def test_a_recipe_goes_through_run_and_predict(recipe, clip_folder, sportsrec, tmp_path):
    sportsrec(
        "run",
        clip_folder,
        "--recipe",
        recipe,
        "--step-seconds",
        0.2,
        "--horizon",
        4,
        "--steps",
        4000,
        "--out",
        tmp_path / "run",
    )
    records = json.loads((tmp_path / "run" / "result.json").read_text())["records"]
    decision = json.loads(
        sportsrec("predict", tmp_path / "run", clip_folder / records["id"][0], "--json")
    )
    assert decision["evidence"][-1] == pytest.approx(records["evidence"][0], abs=0.02)
