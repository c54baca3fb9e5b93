"""A converted model computes what BERT does."""

import math

import numpy as np
import pytest

from engram_core.search.conversion import to_onnx
from tests.support import hub

Transformer = pytest.importorskip("engram_core.search.inference").Transformer


def converted(folder, is_cross_encoder):
    for name, content in hub.bert_files(is_cross_encoder).items():
        (folder / name).write_bytes(content)
    (folder / "model.onnx").write_bytes(to_onnx(folder / "config.json", folder / "model.safetensors"))
    return Transformer(folder / "model.onnx", folder / "tokenizer.json")


def dense(weights, name, values):
    return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def normalised(weights, name, values):
    standard = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]


def attention(weights, name, tokens):
    views = [dense(weights, f"{name}.{view}", tokens) for view in ("query", "key", "value")]
    heads = []
    for query, key, value in zip(*(np.hsplit(view, hub.HEADS) for view in views), strict=True):
        shares = np.exp(query @ key.T / math.sqrt(query.shape[1]))
        heads.append(shares / shares.sum(axis=1, keepdims=True) @ value)
    return np.hstack(heads)


def plain_bert(weights, ids, types):
    rows = {"word": ids, "position": list(range(len(ids))), "token_type": types}
    tokens = sum(weights[f"embeddings.{table}_embeddings.weight"][rows[table]] for table in rows)
    tokens = normalised(weights, "embeddings", tokens)
    for layer in (f"encoder.layer.{number}" for number in range(hub.LAYERS)):
        attended = attention(weights, f"{layer}.attention.self", tokens)
        attended = dense(weights, f"{layer}.attention.output.dense", attended)
        tokens = normalised(weights, f"{layer}.attention.output", tokens + attended)
        wide = dense(weights, f"{layer}.intermediate.dense", tokens)
        wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        narrow = dense(weights, f"{layer}.output.dense", wide)
        tokens = normalised(weights, f"{layer}.output", tokens + narrow)
    return tokens


@pytest.mark.parametrize("text", ["", "a few words", "long " * 500], ids=["empty", "short", "long"])
def test_an_embedder_gives_each_token_its_vector(tmp_path, text):
    model = converted(tmp_path, is_cross_encoder=False)
    ids = model.token_ids(text)
    expected = plain_bert(hub.bert_weights(False), ids, [0] * len(ids))
    assert np.abs(model.token_vectors(ids) - expected).mean() < 0.03


def test_a_cross_encoder_tells_the_question_from_the_passage(tmp_path):
    model = converted(tmp_path, is_cross_encoder=True)
    question = model.token_ids("why")
    passage = model.token_ids("just so")[1:]
    weights = hub.bert_weights(True)
    tokens = plain_bert(weights, question + passage, [0] * len(question) + [1] * len(passage))
    (expected,) = dense(weights, "classifier", np.tanh(dense(weights, "pooler.dense", tokens[0])))
    assert model.score("why", "just so") == pytest.approx(expected, abs=0.05)
