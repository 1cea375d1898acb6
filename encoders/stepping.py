"""A causal module, one step at a time. Such a step is hundreds of tiny operations, whose cost in
torch is nearly all overhead, so our own modules are handed to ONNX Runtime."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.identity import code_key, is_ours
from sportsrec_env.progress import log
from sportsrec_env.storage import atomically, cache_folder, digest

Arrays = list[np.ndarray]


class _Flat(nn.Module):
    """The inputs and then the state → the two outputs and then the next state."""

    def __init__(self, module: nn.Module, inputs: int, memory: int | None) -> None:
        super().__init__()
        self.module, self._inputs, self._memory = module, inputs, memory

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        *features, last = tensors[: self._inputs]
        past = Past(list(tensors[self._inputs :]), self._memory)
        outputs = self.module(features, last, past) if features else self.module(last, past)
        return *outputs, *past.carried


class Stepper:
    """For a `Network`, whose inputs are its features and then `present`, or for a single `Head`.

    `shapes` are those of one step's inputs. Compiling takes seconds, and is cached.
    """

    def __init__(
        self,
        module: nn.Module,
        shapes: Sequence[Sequence[int]],
        memory: int | None = None,
        compiled: bool = True,
    ) -> None:
        self._flat = _Flat(module, len(shapes), memory).eval()
        self._device = next(module.buffers()).device
        inputs = [np.zeros((1, 1, *shape), np.float32) for shape in shapes]
        self.start: Arrays = [np.zeros_like(x) for x in self._in_torch(inputs)[2:]]
        # A trace of a user's own head could miss a branch that depends on the data.
        fit = compiled and is_ours(module) and self._device.type == "cpu"
        self._session = self._compile([*inputs, *self.start]) if fit else None
        self._names = [x.name for x in self._session.get_inputs()] if self._session else []

    def __call__(self, inputs: Arrays, state: Arrays) -> tuple[np.ndarray, np.ndarray, Arrays]:
        """Inputs (1, 1, ...) and the state → the module's two outputs, and the next state."""
        arrays = [*inputs, *state]
        if self._session:
            first, second, *state = self._session.run(
                None, {name: arrays[int(name[1:])] for name in self._names}
            )
        else:
            first, second, *state = self._in_torch(arrays)
        return first, second, state

    @torch.no_grad()
    def _in_torch(self, arrays: Arrays) -> Arrays:
        outputs = self._flat(*(torch.as_tensor(x, device=self._device) for x in arrays))
        return [x.cpu().numpy() for x in outputs]

    def _compile(self, arrays: Arrays) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        weights = [x.detach().numpy() for x in (*self._flat.parameters(), *self._flat.buffers())]
        options = [
            {k: v for k, v in vars(m).items() if isinstance(v, int | float | str | list)}
            for m in self._flat.modules()
        ]
        key = digest(torch.__version__, code_key(), repr(options), *weights, *arrays)
        path = cache_folder("steps", f"{key}.onnx")
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 3
        try:
            if not path.exists():
                with atomically(path) as draft:
                    draft.write_bytes(self._export(arrays))
            return onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
        except Exception as error:
            log.warning(f"Live steps run in torch, which is slower ({str(error).splitlines()[0]}).")
            return None

    @torch.no_grad()
    def _export(self, arrays: Arrays) -> bytes:
        # By tracing, which is ten times as quick as the newer exporter.
        model: Any = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            names = [f"x{index}" for index in range(len(arrays))]
            torch.onnx.export(
                self._flat, tuple(map(torch.tensor, arrays)), model, input_names=names, dynamo=False
            )
        return model.getvalue()
