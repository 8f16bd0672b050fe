"""Search the lines of a text by meaning: python examples/sentences.py TEXT QUESTION...

It needs `pip install onnxruntime 'tokenizers<1' huggingface_hub`, and downloads the 23 MB ONNX form
of sentence-transformers/all-MiniLM-L6-v2. The embeddings are kept here, in TEXT's name with .npy.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import omniflash

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSION, MOST_TOKENS, BATCH = 384, 128, 32


def embed(lines: Sequence[str]) -> NDArray[np.float32]:
    """The mean of each line's tokens, at length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(MOST_TOKENS)
    tokenizer.enable_padding()
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
    vectors = np.empty((len(lines), DIMENSION), np.float32)
    by_length = np.argsort([len(line) for line in lines])  # so that little is padded
    for rows in np.split(by_length, range(BATCH, len(lines), BATCH)):
        encoded = tokenizer.encode_batch([lines[row] for row in rows])
        ids = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        sums = (model.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
        vectors[rows] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return vectors


def main(text: Path, questions: Sequence[str]) -> None:
    lines = [line.strip() for line in text.read_text("utf-8").splitlines() if line.strip()]
    base = Path(f"{text.name}.npy")
    if not base.exists() or base.stat().st_mtime < text.stat().st_mtime:
        np.save(base, embed(lines).astype(np.float16))
    queries = embed(questions)
    with omniflash.open(clock="simulated") as files:
        on_host = files.knn(base, queries, k=10, metric="cosine", place="host")
        on_card = files.knn(base, queries, k=10, metric="cosine", place="device")
    assert np.array_equal(on_host.ids, on_card.ids)
    for question, ids, distances in zip(questions, *on_card, strict=True):
        print(f"{question}\n  {1 - distances[0]:.2f}  {lines[ids[0]]}")
    for side, report in (("host", on_host.report), ("card", on_card.report)):
        cost = f"{report.host_cpu_s * 1e3:.1f} ms of CPU, {report.link_bytes / 1e6:.1f} MB of link"
        print(f"On the {side}: {report.seconds * 1e3:.1f} ms of simulated time, {cost}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
