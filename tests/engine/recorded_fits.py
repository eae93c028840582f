"""The fits whose whole JSON is recorded: every rule under every variant, on 2 and 3 classes, and
the default on real tables.

After a deliberate change of results, record them again and read the difference:

    PYTHONPATH=.:engine python tests/engine/recorded_fits.py
"""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.report import report_of
from kpm_gui.launch import main
from tests.support import fit_model, source_of

RECORD = Path(__file__).with_suffix(".json")
DATA = {2: "moons --size 60", 3: "wine --test-share 0.6"}
RULES = [
    *(f"--select {rule} --max-dim 10" for rule in ("slope", "regression", "holdout", "auto")),
    *(f"--select cv-{what} --max-dim 6" for what in ("dim", "penalty", "squared")),
    "--select slope --dim 4",
    "--select slope --max-dim 10 --penalty 0.02",
    "--select slope --max-dim 10 --stretch 5 10",
]
VARIANTS = [
    "",
    "--class-weight balanced",
    "--known-labels 24 --semi-supervised alone",
    "--extra-kernels linear",
    "--extra-kernels 0.4 --combine choose",
    "--norm-bound 4",
]
FURTHER = [
    "moons --size 60 --select slope",
    "moons --size 60 --select auto",
    "moons --size 60 --select slope --max-dim 10 --sigma auto",
    "moons --size 60 --select slope --max-dim 10 --true-basis",
    "moons --size 60 --select cv-dim --max-dim 6 --known-labels 24 --semi-supervised pooled",
    "moons --size 60 --select slope --kernel linear --dim 2",
    "moons --size 60 --select slope --kernel polynomial --degree 2 --max-dim 10",
    "moons --size 60 --select slope --kernel laplacian --sigma 0.08 --max-dim 10",
    "wine --test-share 0.6 --select slope",
    "wine --test-share 0.6 --select slope --max-dim 10 --learn-metric",
    "wine --test-share 0.6 --max-dim 10 --no-learn-metric",
    "wine --test-share 0.6 --max-dim 10 --learn-metric --sigma 3 --extra-kernels linear",
    "iris --test-share 0 --max-dim 10",
]
CASES = [
    f"{data} {rule} {variant}".strip()
    for classes, data in DATA.items()
    for rule in RULES
    for variant in VARIANTS
    if classes == 2 or "choose" not in variant
] + FURTHER
# In the external test data.
TABLES = [
    "tables/classes/pima.csv --test-share 0.75",
    "tables/classes/dermatology.csv --test-share 0.6",
    "tables/numbers/autoMPG6.csv --test-share 0.5",
    "tables/large/numbers/insurance.csv --test-share 0.8",
]


def fit_json(case):
    with redirect_stdout(io.StringIO()) as printed:
        assert main(["fit", *case.split(), "--json", "--jobs", "1"]) == 0
    return json.loads(printed.getvalue())


def fit_table(case, folder):
    """Give the JSON, with the first test rows' scores, which any change of a constant moves."""
    name, *flags = case.split()
    source = source_of(folder / name, *flags)
    result = fit_model(source.load(), ModelSettings())
    scores = result.predictor.scores(result.sample.x_test[:6]).tolist()
    return report_of(result, ModelSettings(), None, with_risk=False) | {"scores": scores}


def rounded(result):
    """Six digits keep the record small. The eigenvalues beyond the tenth add nothing to it."""
    short = result | {"eigenvalues": (result["eigenvalues"] or [])[:10]}
    return json.loads(json.dumps(short), parse_float=lambda text: float(f"{float(text):.6g}"))


if __name__ == "__main__":
    from tests.conftest import DATA_FOLDER

    results = {case: fit_json(case) for case in CASES}
    results |= {case: fit_table(case, DATA_FOLDER) for case in TABLES}
    entries = (
        f"{json.dumps(case)}: {json.dumps(rounded(result), ensure_ascii=False)}"
        for case, result in results.items()
    )
    RECORD.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")
