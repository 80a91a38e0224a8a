"""A real chat model on loopback, behind llama.cpp's OpenAI-compatible server.

The model is too small to be right about anything. It shows that a client can talk to a real server.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 4096

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nightward")
_LLAMA_CPP = _CACHE / "llama-cpp"
_LLAMA_CPP_PACKAGE = "llama.cpp=9222=cpu*"
_WEIGHTS = _CACHE / "smollm2-135m-instruct-q8.gguf"
_START_LIMIT_SECONDS = 600


@contextmanager
def serving():
    """Yield the base URL, ending in /v1, of a server that is the caller's alone."""
    _CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(_CACHE / "small-model.lock"):
        program, weights = _ensure_server(), _ensure_weights()
    command = [program, "--model", weights, "--host", "127.0.0.1", "--port", "0"]
    command += ["--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1"]
    command += ["--temp", "0", "--no-warmup", "--offline"]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "server.log")
        with log.open("wb") as output:
            server = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )
        try:
            yield _wait_until_ready(server, log) + "/v1"
        finally:
            server.kill()
            server.wait()


def _wait_until_ready(server, log):
    deadline = time.monotonic() + _START_LIMIT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        # Logged once the model has loaded, with the port that the system chose.
        if ready := re.search(rb"listening on (http://127\.0\.0\.1:\d+)\s", log.read_bytes()):
            return ready[1].decode()
        time.sleep(0.1)
    raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')}")


def _ensure_server():
    def find():
        cached = shutil.which("llama-server", path=_LLAMA_CPP / "bin")
        return os.environ.get("NIGHTWARD_LLAMA_SERVER") or cached

    if find() is None and shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-p", _LLAMA_CPP, "-c", "conda-forge"]
        subprocess.run([*create, _LLAMA_CPP_PACKAGE], stdin=subprocess.DEVNULL, check=True)
    if program := find() or shutil.which("llama-server"):
        return program
    raise RuntimeError(
        "`llama-server` was not found: install llama.cpp or micromamba, "
        "or name the program in NIGHTWARD_LLAMA_SERVER"
    )


def _ensure_weights():
    if not _WEIGHTS.exists():
        from huggingface_hub import snapshot_download

        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        unfinished = _WEIGHTS.with_suffix(".part")
        _convert(Path(snapshot_download(MODEL, allow_patterns=files)), unfinished)
        unfinished.replace(_WEIGHTS)
    return _WEIGHTS


def _convert(folder, target):
    """Write the model as GGUF. llama.cpp's own converter would need PyTorch."""
    import gguf

    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, folder, config)
    _add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, folder, config):
    from gguf import TokenType

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [TokenType.CONTROL if token in special else TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    writer.add_chat_template(settings["chat_template"])


def _add_tensors(writer, folder, config):
    import gguf
    import numpy as np
    import safetensors

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for name, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        # NumPy has no bfloat16, which is the upper half of a float32.
        bits = np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16
        tensor = bits.view(np.float32).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring dimensions, and the checkpoint a head's two halves.
            halves = tensor.reshape(-1, 2, half_head, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        name = names.get_name(name, try_suffixes=[".weight"])
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, eight_bit), raw_dtype=eight_bit)
