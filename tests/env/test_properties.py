"""Seeded property tests of the bank format and of the parsers."""

import contextlib
import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import athlete, pose_csv

from sportsrec_encoders.specs import Part
from sportsrec_env.bank import Bank, BankWriter
from sportsrec_env.data import Clip
from sportsrec_env.errors import SportsRecError
from sportsrec_env.formats import read_poses
from sportsrec_env.formats.table import read_table

seeded = settings(max_examples=40, deadline=None, derandomize=True)
words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)


@seeded
@given(st.lists(st.tuples(words, st.integers(1, 6)), min_size=2, max_size=6), st.booleans())
def test_a_bank_gives_back_what_was_written(tmp_path_factory, episodes, quantised):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("bank")
    clips, steps = [Clip(name, "b", {}) for name, _ in episodes], [count for _, count in episodes]
    record = {
        "class_names": "ab",
        "streams": ["s"],
        "horizon": 6,
        "step_seconds": 1,
        "embedding_dim": 2,
    }
    writer = BankWriter(folder, {"train": clips[:1], "test": clips[1:]}, steps, record, quantised)
    turns, evidence = rng.uniform(0, 7, sum(steps)), rng.dirichlet([1, 1], (sum(steps), 2))
    embedding = np.c_[np.cos(turns), np.sin(turns)]
    for index, rows in enumerate(np.split(np.arange(sum(steps)), np.cumsum(steps)[:-1])):
        writer.write(index, embedding[rows], evidence[rows])
    writer.finish()
    bank = Bank(folder)
    assert [name.decode() for name in bank.ids] == [clip.id for clip in clips]
    assert bank.observations[:, :4] == pytest.approx(
        np.c_[embedding, evidence[:, 0]], abs=0.01 if quantised else 1e-6
    )
    assert np.flatnonzero(bank.observations[:, -1]).tolist() == (np.cumsum(steps) - 1).tolist()


@seeded
@given(
    st.lists(words, min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_gives_back_its_cells(tmp_path_factory, labels, delimiter, encoding):
    with (path := tmp_path_factory.mktemp("table") / "t.csv").open(
        "w", encoding=encoding, newline=""
    ) as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [["Path", "Label"], *(["x", label] for label in labels)]
        )
    assert [row[1] for row in read_table(path, lambda keys: "label" in keys, "").rows] == labels


@settings(seeded, max_examples=120)
@given(
    st.sampled_from([".csv", ".json", ".trc", ".skeleton", ".npy", ".npz"]),
    st.integers(0, 1500),
    st.binary(max_size=30),
)
def test_a_damaged_pose_file_is_read_or_refused_by_name(tmp_path_factory, suffix, place, junk):
    content = pose_csv(np.arange(3) / 30, athlete()[:3]).encode()
    (path := tmp_path_factory.mktemp("poses") / f"broken{suffix}").write_bytes(
        content[:place] + junk
    )
    with contextlib.suppress(SportsRecError):
        poses = read_poses(path)
        assert len(poses.times) == len(poses.packed()) <= 4
        return
    with pytest.raises(SportsRecError, match="broken"):
        read_poses(path)


@seeded
@given(*[st.text("abc,=/.-", max_size=6)] * 3)
def test_a_spec_falls_into_its_parts(encoder, stream, head):
    assert Part.parse(f" {encoder}{stream and '@'}{stream}{head and '~'}{head} ") == (
        encoder,
        stream,
        head,
    )
