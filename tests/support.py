"""Helpers that several test modules use."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from kpm_engine.cli.data_options import add_data_options, source_from
from kpm_engine.cli.options import Parser
from kpm_engine.data.dataset import SIGN_NAMES
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.task import Classes
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.results.assessment import on_test_rows

ROOT = Path(__file__).resolve().parent.parent
SOURCES = os.pathsep.join([str(ROOT), str(ROOT / "engine")])  # as a PYTHONPATH

try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    QT_PROBLEM = f"Qt cannot be loaded here: {error}"
else:
    QT_PROBLEM = ""

needs_qt = pytest.mark.skipif(bool(QT_PROBLEM), reason=QT_PROBLEM)


def run(*command, cwd=None, **variables):
    """Run a program. A variable given as None is removed from its environment."""
    environment = {**os.environ, "PYTHONPATH": None, **variables}
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={name: str(value) for name, value in environment.items() if value is not None},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )


def run_main(*arguments, **variables):
    return run(sys.executable, ROOT / "main.py", *arguments, **variables)


def fit_model(data, settings):
    return fit(*compile_settings(settings, data))


def error_on_test_rows(result):
    return on_test_rows(result).error


def held_rows(signs, count, seed, groups=None):
    """The rows that each fold holds out, given labels of ±1."""
    folds = Scheme.of(groups).folds((signs > 0).astype(int), Classes(SIGN_NAMES), seed, count)
    assert all((kept == ~held).all() for kept, held in folds)
    return [held for _, held in folds]


def warning_codes(result):
    """The codes of the warnings of a `Fit`, of an estimator, or in the JSON of `fit`."""
    if hasattr(result, "diagnostics"):
        return [diagnostic.code for diagnostic in result.diagnostics]
    warnings = result["warnings"] if isinstance(result, dict) else result.warnings_
    return [warning["code"] for warning in warnings]


def source_of(*arguments):
    """The data that `fit` would take from these arguments."""
    parser = Parser()
    parser.add_argument("data")
    add_data_options(parser)
    parsed = parser.parse_args(list(map(str, arguments)))
    return source_from(parsed.data, parsed)


def load_file(path, *flags):
    return source_of(path, "--no-standardize", *flags).load()


def write_benchmarks(path, **overrides):
    """A small file laid out like Rätsch's: 60 rows and two splits for each set."""
    from scipy.io import savemat

    generator = np.random.default_rng(0)
    signs = np.resize([-1, 1], 60)[:, None]
    orders = np.array([generator.permutation(60) + 1 for _ in range(2)], dtype=np.uint16)
    record = {
        "x": generator.normal(size=(60, 2)) + signs,
        "t": signs,
        "train": orders[:, :40],
        "test": orders[:, 40:],
        **overrides,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {name.replace("-", "_"): record for name in BENCHMARKS}, do_compression=True)
    return path


def write_rare_class(path):
    """A table whose rare class lies inside the common one, so that it is nowhere the likelier."""
    is_rare = np.arange(200) % 10 == 0
    x = np.random.default_rng(0).normal(size=(200, 2)) + 0.6 * is_rare[:, None]
    labels = np.where(is_rare, "rare", "common")
    rows = (f"{a:.4f},{b:.4f},{label}\n" for (a, b), label in zip(x, labels, strict=True))
    path.write_text("a,b,class\n" + "".join(rows), encoding="utf-8")
    return path


def model_rows(count=40, corner=8):
    """Models whose risk falls fast to the corner, then by 0.5 for each unit of the shape."""
    return [
        [f"m{k}", k / 100, k, 3 + 0.1 * max(corner - k, 0) - 0.005 * k] for k in range(1, count + 1)
    ]


def write_models(path, rows, header=("model", "pen", "complexity", "contrast"), separator=","):
    lines = [header, *rows] if header else rows
    path.write_text("\n".join(separator.join(map(str, line)) for line in lines), encoding="utf-8")
    return path


@contextmanager
def loopback_server(*answers):
    """Give each answer in turn, and then the last again. Yields the URL and the list of requests.

    An answer is bytes, a status, None to hang up, or "cut" to stop half-way.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers[min(len(requests), len(answers) - 1)]
            requests.append(self.path)
            if isinstance(answer, int):
                self.send_error(answer)
            elif answer is not None:
                body, missing = (b"half", 4) if answer == "cut" else (answer, 0)
                self.send_response(200)
                self.send_header("Content-Length", str(len(body) + missing))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/benchmarks.mat", requests
        finally:
            server.shutdown()
            thread.join()


def write_wide_table(path, classes=2, rows=90):
    """Write a table with ids, in which `signal` and `colour` matter and the other columns do not.

    A blank line follows the header, so row k, from 0, is on line k + 3.
    """
    random = np.random.default_rng(0)
    labels, x = np.arange(rows) % classes, random.normal(size=(rows, 3))
    x[:, 0] += 2 * labels
    colours = np.where(random.random(rows) < 0.25 + 0.5 * (labels == 1), "red", "<b>blue")
    lines = (
        f"=p{k},{a:.3f},{b:.3f},{100 * c:.1f},{colour},{'abcdefghijklmnop'[label]}\n"
        for k, ((a, b, c), colour, label) in enumerate(zip(x, colours, labels, strict=True))
    )
    path.write_text("id,signal,noise,other,colour,label\n\n" + "".join(lines), encoding="utf-8")
    return path


def write_amounts(path, rows=80, seed=0):
    """Write a table whose `price` depends on all the other columns, with noise of spread 3."""
    random = np.random.default_rng(seed)
    area, rooms, is_north = (
        random.uniform(30, 120, rows),
        *random.integers(0, [[3], [2]], (2, rows)),
    )
    price = area + 10 * np.sin(area / 15) + 8 * rooms + 15 * is_north + random.normal(0, 3, rows)
    lines = (
        f"{a:.1f},{r + 1},{'north' if n else 'south'},{p:.2f}\n"
        for a, r, n, p in zip(area, rooms, is_north, price, strict=True)
    )
    path.write_text("area,rooms,town,price\n" + "".join(lines), encoding="utf-8")
    return path
