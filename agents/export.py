"""A run as one ONNX model, which takes one step of a clip at a time."""

import json
import logging
import warnings
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sportsrec_agents.agent import Agent
from sportsrec_agents.run import Run
from sportsrec_encoders.frames.timm_encoder import TimmEncoder
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.identity import made_up_samples
from sportsrec_encoders.passthrough import Precomputed
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.bank import write_clock
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE
from sportsrec_env.storage import atomically

_OUTPUTS = ("action", "evidence", "observation")
_STEPS_CHECKED, _TOLERANCE = 3, 1e-3


class _Backbone(nn.Module):
    def __init__(self, encoder: TimmEncoder) -> None:
        super().__init__()
        self.model, self._normalise = encoder.model, encoder.normalise

    def forward(self, frames: Tensor) -> Tensor:
        return self.model(self._normalise(frames))


class _Step(nn.Module):
    """The samples, `present`, `ended` and the state → `_OUTPUTS` and the next state."""

    def __init__(self, pipeline: Pipeline, agent: Agent) -> None:
        super().__init__()
        self.network, self.agent = pipeline.network, deepcopy(agent).cpu()
        self.backbones = nn.ModuleList()
        self.examples: dict[str, np.ndarray] = {}
        self._reads: list[str] = []  # for each branch, the name of its input
        for index, branch in enumerate(pipeline.branches):
            name, shape = branch.stream, pipeline.signatures[index].shape
            if isinstance(branch.encoder, TimmEncoder) and branch.source == "rgb":
                self.backbones.append(_Backbone(branch.encoder))
                shape = (*branch.encoder.input_size, 3)
            else:
                self.backbones.append(nn.Identity())
                name += "" if isinstance(branch.encoder, Precomputed) else "_features"
            example = made_up_samples(name, shape, _STEPS_CHECKED)
            # Branches share a raw sample of one shape, but no features.
            taken = self.examples.get(name)
            if taken is not None and (name != branch.stream or taken.shape != example.shape):
                name = f"{name}_{index}"
            self.examples[name] = example
            self._reads.append(name)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        samples, task = dict(zip(self.examples, inputs, strict=False)), self.agent.task
        present, ended, *state = inputs[len(samples) :]
        past = Past(state)
        pairs = zip(self.backbones, self._reads, strict=True)
        features = [embed(samples[name][None])[None] for embed, name in pairs]
        embedding, evidence = self.network(features, present[None, None], past)
        embedding, evidence = embedding[0, 0], evidence[0, 0, 0]
        observation = torch.cat([embedding, *[evidence] * task.evidence, torch.zeros(2)])
        write_clock(observation, past.count(present[None, None])[0, 0, 0] - 1, ended, task.horizon)
        action = self.agent.decide(observation[None], past)[0]
        return action, evidence, observation, *past.carried

    def inputs(self, step: int) -> dict[str, Tensor]:
        samples = {name: torch.from_numpy(x[step]) for name, x in self.examples.items()}
        ended = torch.tensor(step == _STEPS_CHECKED - 1)
        return {**samples, "present": torch.ones(len(self._reads)), "ended": ended}


@torch.no_grad()
def export_onnx(run: Run, pipeline: Pipeline, path: Path) -> None:
    """`pipeline` is the run's, on the CPU. The file is kept only if ONNX Runtime reproduces it."""
    if not find_spec("onnxscript"):
        raise SportsRecError('Exporting needs the extra `onnx`: pip install ".[onnx]".')
    if not isinstance(run.agent, Agent):
        raise SportsRecError(f"{run.folder}: has an agent of your own, which cannot be exported.")
    if run.task.env != RECOGNISE:
        raise SportsRecError(
            f"{run.folder}: is for {run.task.env}. Only {RECOGNISE} can be exported."
        )
    step = _Step(pipeline, run.agent).eval()
    inputs = step.inputs(0)
    carried = step(*inputs.values())[len(_OUTPUTS) :]
    state = {
        f"state_{index}": torch.zeros(x.shape, dtype=x.dtype) for index, x in enumerate(carried)
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            step,
            (*inputs.values(), *state.values()),
            input_names=[*inputs, *state],
            output_names=[*_OUTPUTS, *(f"next_{name}" for name in state)],
            verbose=False,
        )
    assert program
    layout, _ = pipeline.pose_format()
    described = {
        "class_names": run.task.class_names,
        "step_seconds": pipeline.step_seconds,
        "joints": layout and layout.joints,
    }
    program.model.metadata_props.update({key: json.dumps(x) for key, x in described.items()})
    with atomically(path) as draft:
        program.save(draft, external_data=False)
        _check(draft, step, state)


def _check(path: Path, step: _Step, state: dict[str, Tensor]) -> None:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    theirs = {name: x.numpy() for name, x in state.items()}
    ours = list(state.values())
    for index in range(_STEPS_CHECKED):
        inputs = step.inputs(index)
        _, _, expected, *ours = step(*inputs.values(), *ours)
        _, _, observed, *carried = session.run(
            None, {k: x.numpy() for k, x in inputs.items()} | theirs
        )
        theirs = dict(zip(state, carried, strict=True))
        if not (gap := np.abs(observed - expected.numpy()).max()) <= _TOLERANCE:
            raise SportsRecError(f"ONNX Runtime's observations differ from ours by {gap:.2g}.")
