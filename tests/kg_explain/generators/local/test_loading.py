import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from graph_store.errors import InputError
from kg_explain.runtime.checkpoint import find_checkpoint
from tests.local_models import load_local
from tests.tiny_models import save_tiny_model


@pytest.fixture
def folder(tiny, tmp_path):
    return Path(shutil.copytree(tiny("llama"), tmp_path / "model"))


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, folder / "partial", {"format": "pt"})
    (folder / "partial").replace(folder / "model.safetensors")


def bring_own_code(folder):
    (folder / "own.py").write_text("raise SystemExit('the code that came with the model ran')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "config.json").write_text("[1"), "damaged"),
        (lambda f: (f / "model.safetensors").unlink(), "Cannot load"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut short"), "Cannot load"),
        (lambda f: [path.unlink() for path in f.glob("tokenizer*")], "tokenizer"),
        (lambda f: edit_config(f, architectures=["BertModel"]), "does not write text"),
        (drop_a_weight, "lacks weights such as model.norm.weight"),
        (bring_own_code, "its own code"),
    ],
)
def test_an_unusable_folder_gets_one_line(folder, damage, message, capfd):
    damage(folder)
    capfd.readouterr()
    with pytest.raises(InputError, match=message) as caught:
        load_local(str(folder))
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "abacus"}, "not available"),
        ({"device": "cuda:99"}, "not available"),
        ({"max_new_tokens": 256}, "no room"),
    ],
)
def test_bad_options(tiny, options, message):
    with pytest.raises(InputError, match=message):
        load_local(tiny("llama"), **options)


def test_a_wrong_name_is_refused_before_torch_is_imported():
    program = """
import sys
from graph_store.errors import InputError
from kg_explain.generators.local.on_demand import OnDemandModel
for name in ("./no/such/folder", "nobody/nothing", "not a name", ""):
    try:
        OnDemandModel(name)
    except InputError as error:
        print(error)
assert "torch" not in sys.modules
"""
    done = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        env={**os.environ, "HF_HUB_OFFLINE": "1"},
    )
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 4)


def test_loading_is_silent_and_the_identity_whole(folder, capfd):
    capfd.readouterr()
    model = load_local(str(folder), max_new_tokens=8)
    assert capfd.readouterr() == ("", "")
    assert model.window == 256 - 8
    assert model.identity == {
        "name": str(folder),
        "revision": find_checkpoint(str(folder)).revision,
        "dtype": "float32",
        "max_new_tokens": 8,
    }


def test_a_fingerprint_follows_the_weights_and_not_the_place(tiny, folder):
    before = find_checkpoint(str(folder)).revision
    assert before == find_checkpoint(tiny("llama")).revision
    save_tiny_model(folder, "llama", seed=1)
    assert find_checkpoint(str(folder)).revision != before
