"""The options that several commands share."""

from argparse import Namespace
from pathlib import Path
from typing import Any

READING = ("format", "protocol", "fps", "layout")
ENCODING = (
    *READING,
    "encoder",
    "fusion",
    "encoder_seed",
    "step_seconds",
    "precision",
    "pose_model",
    "recipe",
    "embedding_dim",
    "augment",
    "start_from",
    "extend",
    "align",
)
PLAYING = ("horizon", "wait_cost", "look_cost", "false_alarm_cost", "drill", "evidence")

OPTIONS: dict[str, dict[str, Any]] = {
    "format": {"help": "the dataset's layout, if it is not recognised"},
    "protocol": {"help": "an official partition, such as 2 or AS1"},
    "fps": {"type": float, "help": "the rate of files that carry no times (30)"},
    "layout": {"help": "a layout's name, or joints with commas, for poses that do not name theirs"},
    "encoder": {"metavar": "SPEC", "help": "such as swin+stgcn, a timm model or module:Class"},
    "fusion": {"help": "concat, sum, vote, scores, adaptive, learned or joint (concat)"},
    "recipe": {"metavar": "NAME", "help": "a published method, such as clustering or multistream"},
    "embedding_dim": {"type": int, "metavar": "N", "help": "the width of the fused embedding (64)"},
    "augment": {"metavar": "WAYS", "help": "alter the training frames, such as crop,flip,noise"},
    "start_from": {
        "type": Path,
        "metavar": "RUN",
        "help": "fine-tune the heads of a run on other clips",
    },
    "extend": {
        "type": Path,
        "metavar": "RUN",
        "help": "add the dataset to a run's clips and classes",
    },
    "align": {
        "type": Path,
        "metavar": "DIR",
        "help": "clips without labels, from other conditions",
    },
    "env": {"help": "recognise (the default), sense, stream or coach"},
    "ray": {"metavar": "ADDRESS", "help": "spread the work over a Ray cluster, or `local`"},
    "look_cost": {"type": float, "metavar": "COST", "help": "of one frame, with --env sense"},
    "false_alarm_cost": {"type": float, "metavar": "COST", "help": "with --env stream (0.75)"},
    "drill": {"help": "a stroke or forehand, with --env coach (freestyle)"},
    "encoder_seed": {"type": int, "metavar": "N", "help": "seeds the bank (0)"},
    "step_seconds": {"type": float, "metavar": "S", "help": "the time between steps"},
    "precision": {"help": "auto, which is bf16 where the hardware has it, fp32 or int8"},
    "pose_model": {"metavar": "FILE", "help": "a BlazePose .task file, or module:Class"},
    "horizon": {"type": int, "metavar": "N", "help": "the most steps in an episode"},
    "device": {"default": "auto", "help": "auto, cpu, cuda or cuda:N"},
    "agent": {"help": "such as actrans, dqn, ppo-stop, threshold or module:Class"},
    "seed": {"type": int, "default": 0, "metavar": "N", "help": "seeds the agent (0)"},
    "steps": {"type": int, "metavar": "N", "help": "environment steps to train for"},
    "wait_cost": {"type": float, "metavar": "COST", "help": "of one wait (0.5 / horizon)"},
    "no_evidence": {
        "action": "store_const",
        "const": False,
        "dest": "evidence",
        "help": "show the agent the embedding alone",
    },
    "overwrite": {"action": "store_true", "help": "replace what --out holds"},
    "json": {"action": "store_true", "help": "print one JSON object"},
}


def given(arguments: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of these options that the user set."""
    values = {name: getattr(arguments, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}
