import os
import shutil
import subprocess
import sys
from pathlib import Path

from app.engine import jit

KERNEL = """
from app.engine.jit import kernel
from app.serving.steering import WEIGHT
weigh = kernel(lambda: WEIGHT)
"""


def test_compiled_code_follows_the_files_it_calls_and_survives_a_damaged_cache(tmp_path):
    for package in "engine", "model", "serving", "domain":
        (tmp_path / "app" / package).mkdir(parents=True)
    (tmp_path / "app/__init__.py").touch()
    shutil.copy(Path(jit.__file__), tmp_path / "app/engine")
    (tmp_path / "app/model/kernel.py").write_text(KERNEL)
    (tmp_path / "app/serving/steering.py").write_text("from app.domain.weight import WEIGHT")

    def weighed(weight):
        (tmp_path / "app/domain/weight.py").write_text(f"WEIGHT = {weight}")
        command = [sys.executable, "-Bc", "from app.model.kernel import *; print(weigh())"]
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
        return int(subprocess.check_output(command, cwd=tmp_path, env=env))

    assert (weighed(1), weighed(2)) == (1, 2)
    (index,) = tmp_path.glob("compiled/**/*.nbi")
    index.write_bytes(b"")
    assert weighed(2) == 2
    assert index.stat().st_size
