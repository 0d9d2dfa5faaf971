"""Similarity as the cosine of two vectors. Each text is embedded once, and cached."""

import functools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_eyeful.errors import Halt, Unavailable, Unreadable
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.store.files import digest, file_digest

Vector = NDArray[np.float32]
_BATCH = 32


class Embeddings:
    def __init__(self) -> None:
        self._known: dict[str, Vector] = {}

    @property
    def version(self) -> str:
        raise NotImplementedError

    def to_each(self, text: str, others: Sequence[str]) -> list[float]:
        new = [each for each in dict.fromkeys([*others, text]) if each not in self._known]
        for start in range(0, len(new), _BATCH):
            self._learn(new[start : start + _BATCH])
        return [round(float(self._known[text] @ self._known[other]), 5) for other in others]

    def _learn(self, texts: list[str]) -> None:
        cache = current_log().meter.cache
        keys = {text: digest(self.version, text) for text in texts}
        with cache.lock("vectors", digest(keys)):  # workers that share a corpus ask alike
            stored = {text: cache.get("vectors", key, bytes) for text, key in keys.items()}
            absent = [text for text in texts if not stored[text]]
            for text, vector in zip(absent, self._embed(absent) if absent else (), strict=True):
                stored[text] = (vector / (np.linalg.norm(vector) or 1)).astype("<f4").tobytes()
                cache.put("vectors", keys[text], stored[text])
        self._known |= {text: np.frombuffer(data or b"", "<f4") for text, data in stored.items()}

    def _embed(self, texts: list[str]) -> Iterator[Vector]:
        raise NotImplementedError


class MiniLM(Embeddings):
    _REPOSITORY = "Xenova/all-MiniLM-L6-v2"
    _MOST_TOKENS = 256

    @functools.cached_property
    def version(self) -> str:
        return f"minilm {digest([file_digest(path) for path in self._files], self._MOST_TOKENS)}"

    def _embed(self, texts: list[str]) -> Iterator[Vector]:
        session, tokenizer = self._model
        for text in texts:  # one at a time, so that no vector depends on its neighbours
            ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
            masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            yield session.run(None, {"input_ids": ids, **masks})[0][0].mean(axis=0)

    @functools.cached_property
    def _files(self) -> list[Path]:
        try:
            import onnxruntime  # noqa: F401
            import tokenizers  # noqa: F401
            from huggingface_hub import hf_hub_download, try_to_load_from_cache
        except ImportError:
            raise Halt("MiniLM needs an extra: pip install 'pytest-eyeful[embeddings]'") from None
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return [
                Path(held)
                if isinstance(held := try_to_load_from_cache(self._REPOSITORY, name), str)
                else Path(hf_hub_download(self._REPOSITORY, name, token=False))
                for name in ("onnx/model.onnx", "tokenizer.json")
            ]
        except Exception as error:  # the hub's client lets those of its HTTP client through
            raise Unavailable(
                f"Cannot download {self._REPOSITORY} ({type(error).__name__}). Check the network."
            ) from None

    @functools.cached_property
    def _model(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        weights, vocabulary = map(str, self._files)
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # under -n
        return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"]), tokenizer


class Remote(Embeddings):
    """A model at the judge's endpoint."""

    _MOST_CHARACTERS = 8000

    def __init__(self, model: str) -> None:
        super().__init__()
        self._name = model

    @property
    def version(self) -> str:
        return f"{self._name} {digest(self._endpoint.address, *self._endpoint.routing)}"

    @property
    def _endpoint(self) -> endpoints.ResolvedEndpoint:
        return endpoints.required(current_log().endpoints.judge, "An embeddings endpoint")

    def _embed(self, texts: list[str]) -> Iterator[Vector]:
        from pytest_eyeful.llm.client import Client

        request = {"model": self._name, "input": [t[: self._MOST_CHARACTERS] or " " for t in texts]}
        body, spend, _ = Client(self._endpoint).post("embeddings", request)
        current_log().calls[digest(request)] = spend
        try:
            by_index = {each["index"]: each["embedding"] for each in body["data"]}
            vectors = np.array([by_index[n] for n in range(len(texts))], dtype=np.float32)
            if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError
        except (LookupError, TypeError, ValueError):
            raise Unreadable(f"{self._name} did not give a vector for each text.") from None
        return iter(vectors)
