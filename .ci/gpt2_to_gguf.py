# /// script
# requires-python = ">=3.11"
# dependencies = ["gguf>=0.17,<1", "numpy>=1.26,<3", "safetensors>=0.5,<1"]
# ///
"""Convert a downloaded GPT-2 to GGUF, because Ollama can run that architecture but cannot import it.

Usage: uv run .ci/gpt2_to_gguf.py FOLDER OUTPUT
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import load_file

# GPT-2 knows 1,024 positions. Past them it starts again and talks nonsense, which a test of windows can bear.
POSITIONS = 8192


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "gpt2")
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(POSITIONS)
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)

    vocabulary = json.loads((folder / "vocab.json").read_bytes())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if name.endswith(".attn.bias"):  # the causal mask, not a weight
            continue
        if name == "wpe.weight":
            tensor = np.resize(tensor, (POSITIONS, config["n_embd"]))
        elif tensor.ndim == 2:  # the layers store their matrices transposed
            tensor = np.ascontiguousarray(tensor if name == "wte.weight" else tensor.T, np.float16)
        writer.add_tensor(names.get_name(f"transformer.{name}", try_suffixes=(".weight", ".bias")), tensor)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
