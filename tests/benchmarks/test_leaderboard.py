import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import cue_dataset

from sportsrec_agents import Run, train_run
from sportsrec_benchmarks.leaderboard.boards import agent_boards, encoder_boards, find_results
from sportsrec_benchmarks.leaderboard.publish import make_tables, publish
from sportsrec_benchmarks.scoring.evaluator import reproduce, write_result
from sportsrec_benchmarks.scoring.result import Result
from sportsrec_encoders import cached_bank
from sportsrec_env.envs.game import Game, GameOptions
from sportsrec_env.errors import SportsRecError

ROOT = Path(__file__).parents[2]
NAME = '=1+1 <img src=x onerror="document.title=1"> | [a](b) *c* \x1b[31m'


@pytest.fixture(scope="module")
def played(cue_bank, tmp_path_factory):
    folder, game = tmp_path_factory.mktemp("played"), Game(cue_bank)
    for name in ("threshold", "first-step", "last-step"):
        write_result(train_run(folder / name, game, name))
    write_result(train_run(folder / "actrans", game, "actrans"))
    return folder


@pytest.fixture
def runs(played, tmp_path):
    return shutil.copytree(played, tmp_path / "runs")


def edit(path, change, to=None):
    content = json.loads(path.read_text())
    change(content)
    (to or path).write_text(json.dumps(content))
    return to or path


def test_agents_are_ranked_with_paired_gaps(runs):
    shutil.copy(runs / "threshold/result.json", runs / "submitted-twice.json")
    (board,) = agent_boards(find_results([runs]))
    assert [row.name for row in board.rows][2:] == ["last-step", "first-step"]
    assert [len(row.results) for row in board.rows] == [1] * 4
    assert board.rows[2].gap.high < 0
    assert board.rows[0].score.value <= board.example.scores["oracle_return"]


def test_only_like_is_ranked_with_like(runs, cue_bank):
    other = cached_bank(cue_dataset(), embedding_dim=8, copies=0, encoder_seed=1)
    games = [
        Game(cue_bank, options=GameOptions(**x))
        for x in ({"wait_cost": 0.2}, {"horizon": 5}, {"evidence": False})
    ]
    for index, game in enumerate(games):
        write_result(train_run(runs / str(index), game, "random"))
    write_result(train_run(runs / "other", Game(other), "actrans"))
    results = find_results([runs])
    assert sorted(len(board.rows) for board in agent_boards(results)) == [1, 1, 1, 4]
    ((row,),) = [board.rows for board in encoder_boards(results)]
    assert len(row.results) == 2


def test_encoders_meet_on_the_protocols_that_they_share(runs):
    (actrans, *_) = [r for r in find_results([runs]) if r.settings["agent"] == "actrans"]

    def result(encoder, protocol, fusion="concat"):
        made = {"encoder": encoder, "fusion": fusion, "protocol": protocol, "test_clips": protocol}
        return replace(actrans, content=actrans.content | {"settings": actrans.settings | made})

    clustering = result("skeleton~dbn+key-poses", "1", "adaptive")
    one, both = sorted(
        encoder_boards([result("gcn", "1"), result("gcn", "2"), clustering]),
        key=lambda board: -len(board.rows),
    )
    assert [(row.name, len(row.results)) for row in (*one.rows, *both.rows)] == [
        ("clustering: skeleton~dbn+key-poses (adaptive, 8)", 1),
        ("gcn (concat, 8)", 1),
        ("gcn (concat, 8)", 2),
    ]


def drop_a_clip(content):
    content["records"] = {name: column[1:] for name, column in content["records"].items()}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c["test"].update({"return": 0.99}), "disagrees with itself: `return` is 0.99"),
        (lambda c: c["records"].update(decision=c["records"]["label"]), "disagrees with itself"),
        (lambda c: c["settings"].update(wait_cost=float("nan")), "`wait_cost` cannot be nan"),
        (lambda c: c["records"].update(step=[-5] * 60), "a step that the clip lacks"),
        (drop_a_clip, "not of its task's test clips"),
        (lambda c: c.pop("records"), "no 'records'"),
    ],
)
def test_a_result_that_disagrees_with_itself_is_refused(runs, change, message):
    with pytest.raises(SportsRecError, match=message):
        Result.read(edit(runs / "first-step/result.json", change))


def test_a_row_is_self_reported_until_it_is_reproduced(runs):
    path, run = runs / "threshold/result.json", Run.load(runs / "threshold")
    assert not Result.read(edit(path, lambda c: c.update(reproduced=True))).is_reproduced
    reproduce(run)
    assert Result.read(path).is_reproduced
    assert not Result.read(edit(path, lambda c: c["settings"].update(agent="mine"))).is_reproduced
    with pytest.raises(SportsRecError, match="is not what"):
        reproduce(run, runs / "last-step/result.json")


@pytest.fixture
def published(runs, tmp_path):
    edit(
        runs / "actrans/result.json", lambda c: c["settings"].update(agent=NAME), runs / "mine.json"
    )
    return publish(make_tables(find_results([runs])), tmp_path / "site")


def test_names_stay_text_in_markdown_csv_and_the_terminal(published, runs, sportsrec):
    markdown, table, _ = (path.read_text() for path in published)
    html = MarkdownIt().enable("table").render(markdown)
    assert "=1+1 &lt;img src=x onerror=&quot;document.title=1&quot;&gt; | [a](b) *c*" in html
    names = [row["Agent"] for row in csv.DictReader(table.splitlines())]
    assert any(name.startswith("'=1+1 <img") for name in names)
    assert "\x1b[31m" not in sportsrec("leaderboard", runs)


@pytest.mark.slow
def test_the_page_in_chromium(published):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page, requests, errors = (
            playwright.chromium.launch(executable_path=chromium).new_page(),
            [],
            [],
        )
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(published[2].as_uri())
        table = page.locator("table").last
        first = table.locator("tbody td:nth-child(2)").first
        table.get_by_role("button", name="Return").click()
        assert first.inner_text() == "first-step"
        table.get_by_role("button", name="Waits").click(click_count=2)
        assert first.inner_text() == "last-step"
        assert "<img src=x" in table.inner_text()
        assert page.locator("polyline").count() == 8
        assert page.locator("svg.confusion").count() == 5
        assert (page.title(), requests, errors) == (
            "SportsRec leaderboard",
            [published[2].as_uri()],
            [],
        )


@pytest.mark.slow
def test_the_committed_results_make_the_committed_leaderboard(tmp_path):
    markdown, _, _ = publish(make_tables(find_results([ROOT / "benchmarks/results"])), tmp_path)
    assert markdown.read_text() == (ROOT / "benchmarks/results/leaderboard.md").read_text()


def test_a_stream_row_pools_the_delays_of_all_hits():
    results = find_results((ROOT / "benchmarks/results/stream-swimming").glob("actrans-*"))
    (table,) = (t for t in make_tables(results) if t.board and len(t.board.rows[0].results) > 1)
    delays = [r.scores["mean_delay"] for r in results for _ in range(int(r.scores["hits"]))]
    cells = dict(zip((column.heading for column in table.columns), table.rows[0], strict=True))
    assert cells["Delay (s)"] == pytest.approx(sum(delays) / len(delays))
