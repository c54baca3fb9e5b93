"""A model hub on loopback, and tiny BERT models with random weights to serve from it."""

import hashlib
import json
import string
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import safetensors.numpy

WIDTH = 32
HEADS = 2
LAYERS = 2
_TOKENS = ["[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase)]
_POSITIONS = 256


def bert_weights(is_cross_encoder):
    shapes = {}
    for table, rows in (("word", len(_TOKENS)), ("position", _POSITIONS), ("token_type", 2)):
        shapes[f"embeddings.{table}_embeddings.weight"] = (rows, WIDTH)
    dense = {}
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{layer}.attention.{part}"] = (WIDTH, WIDTH)
        dense[f"{layer}.intermediate.dense"] = (2 * WIDTH, WIDTH)
        dense[f"{layer}.output.dense"] = (WIDTH, 2 * WIDTH)
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    if is_cross_encoder:
        dense.update({"pooler.dense": (WIDTH, WIDTH), "classifier": (1, WIDTH)})
    for name, shape in {**dense, **dict.fromkeys(norms, (WIDTH,))}.items():
        shapes[f"{name}.weight"] = shape
        shapes[f"{name}.bias"] = shape[:1]

    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items()}
    for name in norms:
        weights[f"{name}.weight"] += 1
    return weights


def bert_files(is_cross_encoder=False, **config):
    """Returns the bytes of each file of the model, by its name."""
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "layer_norm_eps": 1e-12,
        **config,
    }
    vocabulary = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(_TOKENS)},
        },
    }
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(vocabulary).encode(),
        "model.safetensors": safetensors.numpy.save(bert_weights(is_cross_encoder)),
    }


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        model, _, name = self.path.removeprefix("/").partition("/resolve/main/")
        self.server.asked_for.append((model, name))
        self.content = self.server.models.get(model, {}).get(name, b"")
        self.send_response(200 if self.content else 404)
        if not self.content and not self.server.is_mirror:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(self.content).hexdigest())
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Gives a hub whose `models` has each model's files, and whose `asked_for` lists the requests."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.models = {}
        server.asked_for = []
        server.is_mirror = False
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
