import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.preprocessing import scale

from kpm_engine import KPMClassifier
from kpm_engine.data.sources import benchmark_file
from kpm_gui.launch import main
from tests.support import loopback_server, run_main, write_benchmarks


@pytest.fixture
def ask(capsys):
    def ask(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main([*map(str, arguments)]) == 2
        output, error = capsys.readouterr()
        assert (output, error.count("\n")) == ("", 1)
        return error

    return refusal


def test_fit_on_a_benchmark_gives_the_reference_values(official_benchmarks, ask):
    result = ask("fit", "banana", "--split", 1, "--select", "slope")
    assert (result["n_train"], result["n_features"], result["sigma"]) == (400, 2, 0.7071)
    assert (result["dimension"], len(result["risk"]), result["warnings"]) == (11, 50, [])
    assert result["eigenvalues"][0] == pytest.approx(0.21406242, abs=1e-8)
    assert result["penalty"] == pytest.approx(0.0077248, abs=1e-7)
    assert result["test_error"] == pytest.approx(0.113673, abs=1e-6)
    assert len(ask("fit", "heart", "--select", "slope")["risk"]) == 32


@pytest.mark.parametrize("standardize", [True, False])
def test_fit_on_a_file_equals_the_estimator(tmp_path, ask, standardize):
    x, y = make_moons(120, noise=0.3, random_state=0)
    path = tmp_path / "my moons.csv"
    np.savetxt(path, np.column_stack([y, x]), delimiter=",", header="side,a,b", comments="")
    result = ask("fit", path, "--label", "side", *([] if standardize else ["--no-standardize"]))

    x = scale(x) if standardize else x
    peer = KPMClassifier().fit(x, y)
    assert (result["dimension"], result["test_error"]) == (peer.dim_, None)
    assert result["train_error"] == pytest.approx(1 - peer.score(x, y))
    np.testing.assert_allclose(result["risk"], peer.risk_path_, atol=1e-7)


@pytest.mark.parametrize(
    "flags",
    [
        "--size 90",
        "--noise 0.5",
        "--balance 0.3",
        "--seed 5",
        "--kernel laplacian",
        "--kernel polynomial --degree 4",
        "--sigma 0.4",
        "--select slope",
        "--max-dim 3",
        "--dim 4",
        "--penalty 0.2",
        "--class-weight balanced",
    ],
)
def test_each_flag_changes_the_fit(ask, flags):
    def outcome(*extra):
        result = ask("fit", "moons", "--n", 80, *extra)
        return result["risk"], result["dimension"], result["test_error"]

    assert outcome(*flags.split()) != outcome()


def test_more_than_two_classes_give_one_entry_each(ask):
    result = ask("fit", "wine")
    assert [len(result[key]) for key in ("dimension", "penalty", "risk")] == [3, 3, 3]
    assert result["test_error"] < 0.1
    assert ask("fit", "digits", "--classes", 1, 7)["classes"] == ["7", "1"]


def test_a_warning_has_a_code_and_a_message(ask):
    result = ask("fit", "moons", "--kernel", "linear", "--dim", 9)
    assert (result["dimension"], result["penalty"]) == (2, None)
    assert [(w["code"], "2, not 9" in w["message"]) for w in result["warnings"]] == [("rank", True)]


def test_people_get_percentages_in_utf8_whatever_the_console():
    finished = run_main("fit", "moons", "--select", "slope", PYTHONIOENCODING="cp1252")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert "σ = 1" in finished.stdout
    assert finished.stdout.count("%") == 8


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit", "DATA"),
        ("fit moons --sigma 0", "sigma must be"),
        ("fit moons --sigma wide", "--sigma"),
        ("fit moons --select best", "--select"),
        ("fit moons --split 2", "--split does not apply"),
        ("fit moons --size 2", "Too few points"),
        ("fit moons --balance 1", "only one class"),
        ("fit banana --standardize", "never rescaled"),
        ("fit absent.csv", "absent.csv: The file cannot be read"),
        ("benchmark bananas", "no file or data set"),
        ("benchmark banana --splits 0", "--splits"),
        ("fitt", "no file or data set 'fitt'"),
        ("--screenshot out.jpg", ".png"),
        ("--screenshot absent/out.png", "no folder"),
        ("--geometry big", "1280x720"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(refusal, command, cause):
    assert cause in refusal(*command.split())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_one_line(monkeypatch, capsys):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", full)
        assert main(["fit", "moons", "--size", "40", "--dim", "2"]) == 2
    assert capsys.readouterr().err.endswith("cannot be written (No space left on device).\n")


def test_offline_the_message_says_how_to_use_a_copy(refusal, monkeypatch):
    with loopback_server(None) as (url, _):
        monkeypatch.setattr(benchmark_file, "URL", url)
        message = refusal("benchmark", "banana")
    assert "offline" in message
    assert "KPM_DATA" in message


def test_benchmark_summarises_the_fits_and_shows_progress(tmp_path, monkeypatch, ask, capsys):
    monkeypatch.setenv("KPM_DATA", str(write_benchmarks(tmp_path / "benchmarks.mat").parent))
    errors = [ask("fit", "thyroid", "--split", split)["test_error"] for split in (1, 2)]
    (row,) = ask("benchmark", "thyroid", "--splits", 99)
    assert (row["dataset"], row["select"], row["splits"]) == ("thyroid", "auto", 2)
    assert (row["mean"], row["std"]) == pytest.approx((np.mean(errors), np.std(errors, ddof=1)))

    assert main(["benchmark", "--splits", "1"]) == 0
    table, progress = capsys.readouterr()
    assert (table.count("auto"), "0/13" in progress) == (13, True)


@pytest.mark.parametrize(
    ("name", "mean", "deviation"),
    [
        ("banana", 10.89, 0.53),
        ("breast-cancer", 28.40, 4.43),
        ("diabetis", 23.70, 1.68),
        ("flare-solar", 32.60, 1.82),
        ("german", 23.88, 2.27),
        ("heart", 17.62, 3.59),
    ],
)
def test_table_6_3_of_the_thesis(official_benchmarks, ask, name, mean, deviation):
    (row,) = ask("benchmark", name, "--select", "slope", "--jobs", "1")
    assert row["splits"] == 100
    assert (100 * row["mean"], 100 * row["std"]) == pytest.approx((mean, deviation), abs=0.02)
