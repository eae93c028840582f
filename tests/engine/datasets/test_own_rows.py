import csv

import numpy as np
import pytest

from kpm_engine.data.sources.painted import Painted
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.stored.prediction import predict
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.export.files import save_data
from tests.support import load_file, source_of

RANDOM = np.random.default_rng(0)
N = 60
U, V = RANDOM.normal(size=(2, N)).round(3)
COLOUR = RANDOM.choice(["red", "green", "blue", ""], N)
SEX = RANDOM.choice(["female", "male", ""], N)
GRADE = np.digitize(U + (SEX == "male") + RANDOM.normal(size=N), [-0.5, 0.7])
COLUMNS = {"colour": COLOUR, "u": np.where(V > 1, "", U), "sex": SEX, "grade": GRADE}


def exported(source, folder):
    save_data(source.load(), path := folder / "export.csv")
    return path


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def answers(source, path):
    return predict(model_of(Settings(source=source, model=ModelSettings(dim=5))), path)


def check_round_trip(path, folder, *flags):
    source = source_of(path, *flags)
    export = exported(source, folder)
    before, after = answers(source, path), answers(source, export)
    assert after.predictions == before.predictions
    assert before.error in (None, after.error)  # None if the labels are in another file
    np.testing.assert_array_equal(after.scores, before.scores)
    again = load_file(export)
    assert len(again.encoding.features) == len(source.load().encoding.features)
    assert again.class_names == source.load().all_classes


@pytest.mark.parametrize(
    "name",
    [
        "heart_disease.tab",
        "penguins.csv",
        "labor.arff",
        "heart_scale",
        "breast-cancer-wisconsin.data",
        "Raisin_Dataset.csv",
        "banana_train_data_1.asc",
    ],
)
def test_an_ordinary_file_and_its_export_get_the_same_answers(ordinary_files, tmp_path, name):
    check_round_trip(ordinary_files / name, tmp_path, "--test-share", 0.3)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("flags", [[], ["--test-share", 0.4], ["--classes", "0,2", "1"]])
def test_so_do_text_gaps_and_grouped_classes(write, tmp_path, header, flags):
    check_round_trip(write(COLUMNS, header=header), tmp_path, "--label", 4, *flags)


def test_so_do_units_and_repeated_headings(write, tmp_path):
    path = write({"w": [f"{abs(u)} kg" for u in U], "x": V, "x ": U * V, "label": GRADE})
    check_round_trip(path, tmp_path, "--test-share", 0.3)


def test_the_cells_are_the_users_own_and_a_test_file_follows(write, tmp_path):
    columns = {"colour": COLOUR, "u": COLUMNS["u"], "species": GRADE}
    train = write(columns)
    test = write({name: columns[name][:9] for name in reversed(columns)}, "test.csv")
    header, *rows = rows_of(train)
    assert rows_of(exported(source_of(train, "--test-file", test), tmp_path)) == [
        ["part", *header],
        *(["train", *row] for row in rows),
        *(["test", *row] for row in rows[:9]),
    ]


def test_a_painting_over_text_is_exported_as_text_while_it_can_be(write, tmp_path):
    path = write({"u": U, "sex": SEX, "label": GRADE})
    painting = Painted.over(source_of(path).load(), 1.0, (-3, 3, -3, 3))
    assert [row[1] for row in rows_of(exported(painting, tmp_path))] == ["sex", *SEX]
    painting = painting.added(np.array([[0.0, 0.25]]), 1)
    export = exported(painting, tmp_path)
    assert rows_of(export)[-1] == ["0", "0.25", "1"]
    np.testing.assert_allclose(answers(painting, export).scores[:N], answers(painting, path).scores)


@pytest.mark.parametrize(
    ("training", "new", "lacking"),
    [
        ({"u": U, "sex": SEX}, {"u": U, "sex = male": GRADE % 2}, "'sex'"),
        ({"u": U, "colour": COLOUR}, {"u": U, "colour = blue": GRADE % 2}, "'colour'"),
        ({"u": U, "": V, "v": V * U}, {"u": U, "": V, "w": V}, "'v'"),
        ({"u": U, "U": V}, {"u": U, "w": V}, "'U'"),
    ],
)
def test_a_missing_column_is_refused_by_name(write, command, training, new, lacking):
    test = write({**new, "label": GRADE}, "test.csv")
    answer = command("fit", write({**training, "label": GRADE}), "--test-file", test)
    assert f"needs the columns {lacking}, and" in answer


def test_so_it_is_without_a_header_in_training(write, command):
    train = write({1: U, 2: V, 3: GRADE}, header=False)
    test = write({"column 1": U, "label": GRADE}, "test.csv")
    assert "needs the columns 'column 2'" in command("fit", train, "--test-file", test)


def test_a_sparse_file_has_zeros_only_for_numbered_features(write, command, tmp_path):
    train = write({"feature 1": U, "feature 2": V, "age": U * V, "label": GRADE})
    (test := tmp_path / "test.txt").write_text("0 1:0.5\n1 1:0.7\n")
    assert "needs the columns 'age'," in command("fit", train, "--test-file", test)
