"""Python imports this as it starts, since `tensorloupe capture` puts this folder on PYTHONPATH.

It waits for the script to import a framework, and only then loads the recorder, which needs NumPy.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

FRAMEWORKS = ("cv2", "onnxruntime", "torchvision", "tensorflow", "PIL.Image")
HERE = os.path.dirname(os.path.abspath(__file__))
# The script may import another version of the package under its usual name.
PRIVATE_NAME = "_tensorloupe_recording"


def load(spec: importlib.machinery.ModuleSpec | None) -> None:
    if spec and spec.loader:
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def watch(module: ModuleType) -> None:
    if PRIVATE_NAME not in sys.modules:
        package = os.path.dirname(os.path.dirname(HERE))
        spec = importlib.machinery.ModuleSpec(PRIVATE_NAME, None, is_package=True)
        spec.submodule_search_locations = [package]
        sys.modules[PRIVATE_NAME] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{PRIVATE_NAME}.recording.patches").patch(module)


class FrameworkWatcher:
    """Lets the usual finders find each framework, and patches it once it has loaded."""

    def __init__(self) -> None:
        self._loading: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None,
                  target: ModuleType | None = None) -> importlib.machinery.ModuleSpec | None:
        # cv2 imports itself again while it loads.
        if name not in FRAMEWORKS or name in self._loading:
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path
                  if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, others), None)
        loader = spec.loader if spec else None
        if not isinstance(loader, (importlib.machinery.SourceFileLoader, importlib.machinery.ExtensionFileLoader)):
            return spec
        execute = loader.exec_module

        def execute_and_watch(module: ModuleType) -> None:
            self._loading.add(name)
            try:
                execute(module)
            finally:
                self._loading.discard(name)
            try:
                watch(sys.modules[name])
            except Exception as error:
                print(f"tensorloupe: calls of {name} cannot be recorded: {error}", file=sys.stderr)

        setattr(loader, "exec_module", execute_and_watch)
        return spec


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
if os.environ.get("TENSORLOUPE_RECORDING"):
    sys.meta_path.insert(0, FrameworkWatcher())
# This file hides any that the installation has, so that one is run too. The watcher needs its own module kept.
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if _hidden:
    sys.modules["_tensorloupe_startup"] = sys.modules[__name__]
    load(_hidden)
