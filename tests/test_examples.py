import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sportsrec_benchmarks.cli.arguments import make_parser
from sportsrec_env.data import LAYOUTS

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_runs_and_beats_chance(example, tmp_path):
    out = subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True)
    assert float(re.search(r"return: (\S+)", out)[1]) > 0.25


def test_rl_baselines3_zoo_learns_with_the_command_in_our_configuration(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    comment = re.search(r"python (.*?[^\\])\n", (EXAMPLES / "zoo.yml").read_text(), re.DOTALL)[1]
    command = shlex.split(comment.replace("\\\n#", ""))
    subprocess.run(
        [sys.executable, *command, "-n", "60000", "--seed", "0"], cwd=tmp_path, check=True
    )
    (evaluations,) = tmp_path.glob("logs/dqn/*/evaluations.npz")
    assert np.load(evaluations)["results"][-1].mean() > 0.4


def test_an_own_agent_goes_from_the_command_line_to_the_leaderboard(
    sportsrec, tmp_path, monkeypatch
):
    monkeypatch.chdir(EXAMPLES)
    agent = "--agent", "own_agent:Patient"
    sportsrec("run", *agent, "--out", tmp_path / "run")
    assert "never imports code" in sportsrec("evaluate", tmp_path / "run", fails=True)
    sportsrec("evaluate", tmp_path / "run", *agent)
    assert re.search(
        r"own_agent:Patient +rewards .* reproduced", sportsrec("leaderboard", tmp_path)
    )


@pytest.mark.parametrize(
    "page",
    [EXAMPLES.parent / "README.md", *sorted(EXAMPLES.parent.glob("docs/*.md"))],
    ids=lambda path: path.stem,
)
def test_code_in_the_docs_runs_and_their_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sportsrec_env.data.layouts.LAYOUTS", dict(LAYOUTS))
    text = page.read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    for code in re.findall(r"```py\w*\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    for command in re.findall(r"^sportsrec (.*)", text, re.MULTILINE):
        make_parser().parse_args(shlex.split(command, comments=True))
    for target in re.findall(r"\]\(([\w./-]+)[)#]", text):
        assert (page.parent / target).exists()
