"""Runs dist/nightward-wasi.wasm in the stock wasmtime of PyPI."""

import json
import os
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

import wasmtime
from wasmtime import component

DIST = Path(os.environ.get("NIGHTWARD_DIST") or Path(__file__).resolve().parents[2] / "dist")
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nightward", "wasmtime")


class WasiGate:
    """Compiled once. Every run is a new instance."""

    def __init__(self):
        self._engine = wasmtime.Engine(_caching_config())
        self._component = component.Component.from_file(self._engine, DIST / "nightward-wasi.wasm")
        self._linker = component.Linker(self._engine)
        self._linker.add_wasip2()
        self.imports = list(self._component.type.imports(self._engine))
        (interface,) = self._component.type.exports(self._engine)
        self._run = self._component.get_export_index(
            "run", self._component.get_export_index(interface)
        )

    def run(self, root, *arguments, guest_path=".", writable=False):
        """Grant `root` and nothing else: no other folder, no variable and no input."""
        with tempfile.TemporaryDirectory() as folder:
            outputs = Path(folder, "stdout"), Path(folder, "stderr")
            config = wasmtime.WasiConfig()
            config.argv = ["nightward", *arguments]
            config.stdout_file, config.stderr_file = map(str, outputs)
            if root is not None:
                config.preopen_dir(str(root), guest_path, fs_mutable=writable)
            with wasmtime.Store(self._engine) as store:
                store.set_wasi(config)
                code = self._exit_code(store)
            return CompletedProcess(arguments, code, *(f.read_bytes().decode() for f in outputs))

    def _exit_code(self, store):
        instance = self._linker.instantiate(store, self._component)
        try:
            result = instance.get_func(store, self._run)(store)
        except wasmtime.ExitTrap as ended:
            return ended.code
        return {"ok": 0, "err": 1}[result.tag]


def _caching_config():
    config = wasmtime.Config()
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "cache.toml")
        directory = json.dumps(str(_CACHE), ensure_ascii=False)
        settings.write_text(f"[cache]\ndirectory = {directory}\n", encoding="utf-8")
        config.cache = str(settings)
    return config
