import csv

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.preprocessing import label_binarize

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import Benchmark, Generated, find_source
from kpm_engine.results.benchmark.methods import METHODS
from kpm_engine.results.benchmark.plan import Plan
from kpm_engine.results.benchmark.run import Run
from kpm_engine.results.benchmark.summary import summarise
from kpm_engine.results.benchmark.thesis import TABLES
from kpm_engine.runtime.task import Cancelled, Watcher, watching
from kpm_gui.launch import main
from tests.engine.benchmark.heart_oracle import COSTS, DIMENSIONS, HeartSplit


@pytest.fixture(scope="module")
def heart(shared_data):
    return HeartSplit(shared_data("benchmarks.mat"))


@pytest.mark.parametrize("name", ["wdbc", "iris"])
def test_the_balanced_error_and_the_auc_are_scikit_learn_s(command, name):
    ours, svm = command("benchmark", name, "--select", "auto,svm", "--splits", 1, "--jobs", 1)
    data = find_source(name).load()
    model, labels = KPMClassifier().fit(data.x, data.labels), data.labels_test
    accuracy = balanced_accuracy_score(labels, model.predict(data.x_test))
    targets = label_binarize(labels, classes=model.classes_)
    auc = roc_auc_score(targets, model.decision_function(data.x_test))
    assert (ours["balanced_error"], ours["auc"]) == pytest.approx((1 - accuracy, auc))
    assert (svm["mean"] < 0.1, svm["auc"] > 0.97) == (True, True)


def test_the_fixed_rows_of_table_5_1_on_heart(official_benchmarks):
    fixed_d, _, fixed_c = TABLES["5.1"].methods
    plan, results = Plan((Benchmark(name="heart"),), (fixed_d, fixed_c), table="5.1"), {}
    Run(plan, results).finish()
    rows = summarise(plan, results)
    assert [row.published for row in rows] == [(0.1689, 0.0353), (0.1595, 0.0326)]
    assert [row.mean for row in rows] == pytest.approx([0.1689, 0.1595], abs=0.0005)


def test_table_5_1_agrees_with_linprog_and_svc(official_benchmarks, command, heart):
    fixed, median, svm = command("benchmark", "heart", "--table", "5.1", "--splits", 1)
    assert (fixed["median_dimension"], fixed["published_mean"]) == (10, 0.1689)
    for row in (fixed, median):
        assert row["mean"] == pytest.approx(heart.kpm_error(row["median_dimension"]))
    assert (svm["mean"], svm["published_mean"]) == pytest.approx((heart.svm_error(3.162), 0.1595))


@pytest.mark.parametrize(
    ("table", "published"),
    [
        ("5.2", {"cv-dim": None, "cv-penalty": 0.1735, "svm-grid": 0.1623}),
        ("5.3", {"holdout": 0.1769}),
        ("5.4", {"cv-squared": 0.1725}),
    ],
)
def test_the_validated_tables_agree_with_linprog_and_svc(
    official_benchmarks, command, heart, table, published
):
    rows = command("benchmark", "heart", "--table", table, "--splits", 1)
    assert {row["select"]: row.get("published_mean") for row in rows} == published
    for row in rows:
        if row["select"] == "svm-grid":
            assert row["mean"] == pytest.approx(heart.svm_error(heart.validated_cost()))
        else:
            dimension = heart.validated_dimension(row["select"])
            assert row["median_dimension"] == dimension
            assert row["mean"] == pytest.approx(heart.kpm_error(dimension))


def test_table_6_2_repeats_the_last_two_rows_of_table_5_2():
    assert TABLES["6.2"].methods == TABLES["5.2"].methods[1:]


def test_table_6_1_compares_the_best_errors_in_hindsight(official_benchmarks, command, heart):
    kpm, svm = command("benchmark", "heart", "--table", "6.1", "--splits", 3)
    assert kpm["errors"][0] == pytest.approx(min(map(heart.kpm_error, DIMENSIONS)))
    assert svm["errors"][0] == pytest.approx(min(map(heart.svm_error, COSTS)))
    assert kpm["wins"] == np.less(kpm["errors"], svm["errors"]).sum()
    assert svm["wins"] == np.less(svm["errors"], kpm["errors"]).sum()
    assert (kpm["published_wins"], svm["published_wins"]) == (27, 64)


def test_table_6_3_gives_the_reference_values_on_banana(official_benchmarks, command):
    (row,) = command("benchmark", "banana", "--table", "6.3", "--splits", 1)
    assert (row["select"], row["median_dimension"], row["published_mean"]) == ("slope", 11, 0.1089)
    assert row["mean"] == pytest.approx(0.113673, abs=1e-6)


@pytest.mark.parametrize("data", [["moons", "--size", 80], ["iris"]])
def test_a_split_of_other_data_is_the_fit_with_that_seed(command, data):
    rows = command("benchmark", *data, "--select", "cv-dim,auto", "--splits", 2, "--max-dim", 10)
    for row in rows:
        fit = command("fit", *data, "--select", row["select"], "--seed", 2, "--max-dim", 10)
        assert row["errors"][1] == fit["test_error"]


def test_a_cancelled_plan_resumes_from_its_finished_splits():
    plan = Plan((Generated(name="moons", noise=0.3, size=40),), (METHODS["slope"],), 4)
    results, whole = {}, {}

    class AfterTwo(Watcher):
        def should_stop(self):
            return sum(map(len, results.values())) == 2

    with pytest.raises(Cancelled), watching(AfterTwo()):
        Run(plan, results).finish()
    fits = []
    Run(plan, results).finish(lambda source, count: fits.append(count))
    Run(plan, whole).finish()
    assert fits == [1, 1]
    assert results == whole


def test_exports_keep_a_name_as_text(command, tmp_path):
    table = tmp_path / "=a_1&[b]%.csv"
    data = Generated(name="moons", noise=0.3, size=40).load()
    np.savetxt(table, np.column_stack([data.x, data.labels]), delimiter=",")
    for ending in ("csv", "md", "tex"):
        (row,) = command("benchmark", table, "--splits", 2, "--export", tmp_path / f"out.{ending}")
    texts = {path.suffix: path.read_text("utf-8-sig") for path in tmp_path.glob("out.*")}
    (record,) = csv.DictReader(texts[".csv"].splitlines())
    assert (record["dataset"], float(record["mean"])) == ("'=a_1&[b]%.csv", row["mean"])
    assert r"| =a\_1\&\[b\]%.csv |" in texts[".md"]
    assert r"=a\_1\&{[}b]\%.csv &" in texts[".tex"]
    assert f"{100 * row['mean']:.2f} $\\pm$" in texts[".tex"]
    assert sum(path.is_file() for path in tmp_path.iterdir()) == 4

    before = table.read_bytes()
    assert main(["benchmark", str(table), "--export", str(table)]) == 2
    assert table.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--table", "6.3", "image"], "A set of Table 6.3 must be one of"),
        (["--table", "6.3", "--select", "auto"], "--table fixes the rules"),
        (["moons", "--select", "slope,best"], "not 'best'"),
        (["moons", "--export", "out.pdf"], "must end in one of .csv, .md, .tex"),
        (["iris", "--test-share", "0"], "must be above 0"),
        (["moons", "--splits", "5000"], "from 1 to 1,000"),
        (["moons", "--jobs", "0"], "--jobs must be a whole number"),
    ],
)
def test_bad_requests_are_refused(capsys, arguments, words):
    assert main(["benchmark", *arguments]) == 2
    assert words in capsys.readouterr().err
