"""Frames and sentences in one space, by a model of the CLIP family."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.hardware import pick_device, pick_dtype
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past
from sportsrec_env.errors import SportsRecError
from sportsrec_env.storage import digest

_PROMPTS = ("a photo of a person doing {}.", "a video of a person, action: {}.", "{}")
_BATCH, _SHARPNESS = 8, 100


class TextEncoder:
    """Scores frames against the names of the classes, so that it needs no example of any.

    Args:
        model: The name on the model hub, or the folder, of a CLIP or SigLIP model.
    """

    def __init__(
        self,
        model: str = "google/siglip-base-patch16-224",
        *,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        if not find_spec("transformers"):
            raise SportsRecError('The encoder text needs the extra `text`: pip install ".[text]".')
        self.name, self.device = model, pick_device(device)
        self.dtype = pick_dtype(self.device, precision)

    @property
    def model(self) -> Any:
        return _load(self.name, self.device)[0]

    def cache_key(self) -> str:
        weights = (tensor.cpu().numpy() for tensor in self.model.state_dict().values())
        return digest(str(self.dtype), *weights)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        """(N, H, W, 3) → (N, D), of unit length."""
        batches = np.split(frames, range(_BATCH, len(frames), _BATCH))
        layout = {"input_data_format": "channels_last"}
        return np.concatenate([self._encode("image", images=list(b), **layout) for b in batches])

    def embed_text(self, sentences: Sequence[str]) -> np.ndarray:
        """(N, D), of unit length."""
        # SigLIP reads its last token, and was trained on lower case, padded to the full length.
        lower = [sentence.lower() for sentence in sentences]
        return self._encode("text", text=lower, padding="max_length", truncation=True)

    def embed_names(self, class_names: Sequence[str]) -> np.ndarray:
        """(K, D): for each class, the mean of a few sentences about it."""
        sentences = [p.format(name.replace("_", " ")) for name in class_names for p in _PROMPTS]
        means = self.embed_text(sentences).reshape(len(class_names), len(_PROMPTS), -1).mean(1)
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    def make_head(self, signature: Signature) -> Head:
        return ClassNames(signature, self)

    @torch.inference_mode()
    def _encode(self, kind: str, **content: Any) -> np.ndarray:
        model, processor = _load(self.name, self.device)
        inputs = processor(**content, return_tensors="pt").to(self.device)
        with torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32):
            features = getattr(model, f"get_{kind}_features")(**inputs).pooler_output
        return F.normalize(features.float()).cpu().numpy()


class ClassNames(Head):
    """The mean frame so far, and how near it is to each class's name. It sees no label."""

    names: Tensor

    def __init__(self, signature: Signature, encoder: TextEncoder) -> None:
        super().__init__(signature)
        self._encoder = encoder
        self.register_buffer("names", torch.zeros(signature.classes, *signature.shape))

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        mean = past.mean(features)
        return mean, _SHARPNESS * (mean @ self.names.T)[..., None, :]

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        names = self.signature.class_names or tuple(map(str, range(self.signature.classes)))
        self.names.copy_(torch.tensor(_embedded_names(self._encoder, names)))


@cache  # every fold asks for the same
def _embedded_names(encoder: TextEncoder, class_names: tuple[str, ...]) -> np.ndarray:
    return encoder.embed_names(class_names)


@cache
def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32
        )
        processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=False)
    except Exception as error:
        raise SportsRecError(
            f"The model {name} could not be loaded ({str(error).strip().splitlines()[0]}). It "
            "downloads from the model hub on first use: connect, or name a folder that holds it."
        ) from error
    if not hasattr(model, "get_text_features") or not hasattr(model, "get_image_features"):
        raise SportsRecError(
            f"The model {name} does not embed both text and images. Choose a CLIP."
        )
    return model.eval().requires_grad_(False).to(device), processor
