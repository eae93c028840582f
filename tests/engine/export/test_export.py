import csv
import runpy
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.marks import Plot
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.export.files import picture, save_data
from kpm_engine.workspaces.export.parts import parts_of
from kpm_engine.workspaces.export.script import save_script
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.launch import main
from tests.support import load_file, run_main, source_of, warning_codes, write_rare_class

X = np.random.default_rng(0).normal(size=(80, 2)).round(3) * [1, 50]
NAMES = np.where(np.hypot(X[:, 0], X[:, 1] / 50) > 1.1, "=1+1", "_$b^2$")


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows] if header else rows)
    return path


def read(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "t.csv", ["<b>x</b>", "$a_1", "kind"], zip(*X.T, NAMES, strict=True))


@pytest.fixture
def scene(table, tmp_path, command):
    command("fit", table, "--select", "slope", "--dim", 5, "--save", tmp_path / "s.kpm")
    return tmp_path / "s.kpm"


def figure(scene, name, *flags):
    assert main(["figure", str(scene), "-o", str(scene.with_name(name)), *flags]) == 0
    return scene.with_name(name)


def test_a_figure_needs_no_screen_and_no_qt(scene):
    out = scene.with_name("out.pdf")
    done = run_main("figure", scene, "-o", out, DISPLAY=None, PYTHONPROFILEIMPORTTIME=1)
    assert (done.returncode, "PySide6" in done.stderr) == (0, False)
    assert (out.read_bytes()[:5], b"/Type3" in out.read_bytes()) == (b"%PDF-", False)


def test_names_stay_plain_text_in_figures_and_numbers(scene):
    tree = ElementTree.parse(figure(scene, "out.svg", "--panel", "boundary"))
    texts = {element.text for element in tree.iter("{http://www.w3.org/2000/svg}text")}
    assert {"<b>x</b>", "$a_1", "=1+1", "_$b^2$"} <= texts
    rows = [row for row in read(figure(scene, "out.csv")) if row[:2] == ["boundary", "points"]]
    assert {row[4] for row in rows} == {"'=1+1", "_$b^2$"}
    assert sorted(float(row[3]) for row in rows) == pytest.approx(sorted(X[:, 1]))


def test_the_numbers_are_those_of_the_fit(scene, table, command):
    rows = read(figure(scene, "out.csv", "--panel", "risk"))
    risk = command("fit", table, "--select", "slope")["risk"]
    assert [float(row[3]) for row in rows if row[1] == "risk"] == pytest.approx(risk)


@pytest.mark.parametrize("workspace", PANELS_BY_WORKSPACE)
def test_every_panel_can_be_drawn(workspace):
    usual = Scene(workspace=workspace)
    model = ModelSettings(select="slope", max_dim=4)
    scene = replace(
        usual,
        explore=Settings(source=replace(find_source("iris"), test_share=0.7), model=model),
        spectrum=replace(usual.spectrum, n=40, repeats=1),
        labs=usual.labs.with_oracle(n=50, largest_n=100, repeats=1),
    )
    kinds = PANELS_BY_WORKSPACE[workspace].items()
    firsts = {kind.page: name for name, kind in kinds if name not in ("ridge", "residuals")}
    firsts.pop("table", None)  # it needs a table with no label, and is tested with one
    parts = [part for name in firsts.values() for part in parts_of(scene, [name])] + parts_of(scene)
    svg = picture(parts, "svg")[0].decode()
    assert all(one in svg for part in parts for one in part.title.split(": "))
    for plot in (part.content for part in parts if isinstance(part.content, Plot)):
        assert plot.message or all(axis.title or axis.names for axis in (plot.x, plot.y))


def test_a_figure_takes_a_size_a_font_size_and_a_title(scene):
    flags = ["--panel", "risk", "--size", "10x7.5cm", "--font-size", "11", "--title", "$5 <b>"]
    root = ElementTree.parse(figure(scene, "out.svg", *flags)).getroot()
    size = [float(root.get(side).removesuffix("pt")) for side in ("width", "height")]
    assert size == pytest.approx([72 * 10 / 2.54, 72 * 7.5 / 2.54])
    styles = {one.text: one.get("style") for one in root.iter("{http://www.w3.org/2000/svg}text")}
    assert "$5 <b>" in styles
    assert "11px" in styles["clipped hinge risk"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-o", "out.jpg"], "must end in"),
        (["-o", "x.png", "--panel", "all"], "one of boundary, risk"),
        (["-o", "x.png", "--size", "wide"], "as 6x4"),
        (["-o", "x.png", "--size", "600x400"], "in inches"),
        (["-o", "x.png", "--size", "3x2", "--font-size", "14"], "do not fit"),
        (["-o", "x.png", "--font-size", "0"], "font size"),
    ],
)
def test_figure_refuses_in_one_line(scene, capsys, flags, words):
    assert main(["figure", str(scene), *flags]) == 2
    assert words in capsys.readouterr().err


def test_predict_matches_columns_by_name_and_answers_in_the_users_words(scene, command, tmp_path):
    new = np.random.default_rng(1).normal(size=(25, 2)) * [1, 50]
    peer = make_pipeline(StandardScaler(), KPMClassifier(dim=5)).fit(X, NAMES)
    expected = peer.predict(new).tolist()
    rows = [[f"{k:03}", b, a] for k, (a, b) in enumerate(new.tolist())]
    named = write(tmp_path / "new.csv", ["code", "$a_1", "<b>x</b>"], rows)
    assert command("predict", scene, named, "-o", tmp_path / "out.csv")["predictions"] == expected
    header, *saved = read(tmp_path / "out.csv")
    assert header[:5] == ["code", "$a_1", "<b>x</b>", "prediction", "score"]
    assert sorted(header[5:]) == [f"P({name})" for name in peer.classes_]
    column = header.index(f"P({peer.classes_[1]})")
    np.testing.assert_allclose(
        [float(row[column]) for row in saved], peer.predict_proba(new)[:, 1], atol=1e-4
    )
    assert [(row[0], row[3].lstrip("'")) for row in saved] == [
        (r[0], e) for r, e in zip(rows, expected, strict=True)
    ]

    bare = command("predict", scene, write(tmp_path / "bare.csv", None, new[:1].tolist()))
    assert (bare["predictions"], bare["warnings"][0]["code"]) == (expected[:1], "columns-by-order")
    assert "needs the columns '<b>x</b>'" in command(
        "predict", scene, write(named, ["code", "$a_1", "z"], rows)
    )
    assert "holds the data" in command("predict", scene, named, "-o", named)


def test_predict_on_the_training_file_gives_the_training_error(scene, table, command):
    assert (
        command("predict", scene, table)["error"]
        == command("fit", table, "--dim", 5)["train_error"]
    )


def test_exported_data_open_again(table, tmp_path):
    save_data(source_of(table).load(), tmp_path / "out.csv")
    before, after = load_file(table), load_file(tmp_path / "out.csv")
    np.testing.assert_allclose(after.x, before.x, rtol=1e-12)
    assert (after.class_names, after.feature_names) == (before.class_names, before.feature_names)


def test_a_figure_with_a_stretch_by_hand_names_its_d_and_the_rules(tmp_path, command):
    flags, scene = ["fit", "banana-like", "--select", "slope"], tmp_path / "s.kpm"
    by_rule, by_hand = command(*flags), command(*flags, "--stretch", 4, 12, "--save", scene)
    text = " ".join(
        ElementTree.parse(figure(scene, "out.svg", "--panel", "risk")).getroot().itertext()
    )
    assert by_hand["dimension"] != by_rule["dimension"]
    assert f"yours: D = {by_hand['dimension']} " in text
    assert f"rule: D = {by_rule['dimension']} " in text


def assert_the_script_repeats(shown, folder):
    save_script(shown, folder / "it's.py")
    names, report = runpy.run_path(str(folder / "it's.py")), report_on(shown)
    model, data = names["model"], shown.sample
    with names["data"] as points:
        error = 1 - model.score(points["X_test"], points["y_test"])
    assert error == pytest.approx(report["test_error"])
    assert np.asarray(model.dim_).tolist() == report["dimension"]
    scores = shown.fit.predictor.scores(data.x)
    np.testing.assert_allclose(model.decision_function(names["X"]), scores, atol=1e-5)


@pytest.mark.parametrize(
    ("data", "fields"),
    [
        ("wine", {"select": "auto"}),
        ("iris", {"select": "cv-dim", "max_dim": 8, "kernel": "polynomial"}),
        ("iris", {"select": "slope", "penalty": 0.01, "balanced": True}),
        ("iris", {"sigma": "auto", "kernel": "matern", "kernel_params": (("nu", 2.5),)}),
    ],
)
def test_the_script_repeats_the_fit(tmp_path, data, fields):
    settings = Settings(source=find_source(data), model=ModelSettings(**fields))
    assert_the_script_repeats(Explorer().compute(settings), tmp_path)


def test_the_script_repeats_the_validation_that_stood_in_for_the_slope(tmp_path):
    source = replace(find_source("moons"), noise=0.1, size=120, seed=4)
    shown = Explorer().compute(Settings(source=source))
    assert "no-slope" in warning_codes(shown.fit)
    assert_the_script_repeats(shown, tmp_path)


def test_the_script_repeats_the_class_weights_that_a_table_was_given(tmp_path):
    source = source_of(write_rare_class(tmp_path / "rare.csv"), "--test-share", 0.2)
    shown = Explorer().compute(Settings(source=source, model=ModelSettings()))
    assert "classes-balanced" in warning_codes(shown.fit)
    assert_the_script_repeats(shown, tmp_path)


@pytest.mark.parametrize(
    ("name", "rule"), [("thyroid", "slope"), ("heart", "cv-dim"), ("heart", "auto")]
)
def test_the_script_repeats_a_benchmark(official_benchmarks, tmp_path, name, rule):
    settings = Settings(source=find_source(name), model=ModelSettings(select=rule))
    assert_the_script_repeats(Explorer().compute(settings), tmp_path)
