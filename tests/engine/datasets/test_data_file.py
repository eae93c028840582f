import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.preprocessing import StandardScaler

from kpm_engine import KPMClassifier
from kpm_engine.runtime.messages import InputError
from tests.support import load_file, source_of

RANDOM = np.random.default_rng(0)
N = 60
U, V = RANDOM.normal(size=(2, N)).round(3)
KIND = np.where(U + 0.5 * RANDOM.normal(size=N) > 0, "yes", "no")
COLOUR = RANDOM.choice(["red", "green", "blue"], N)
FLAG, GRADE = RANDOM.integers(2, size=N), RANDOM.integers(5, size=N)


def codes(data):
    return [diagnostic.code for diagnostic in data.diagnostics]


@pytest.mark.parametrize(
    ("columns", "label", "warnings"),
    [
        ({"u": U, "kind": KIND, "v": V}, "kind", ["label-guess"]),
        ({"Class": GRADE, "u": U, "flag": FLAG}, "Class", []),
        ({"x": GRADE, "y": GRADE[::-1], "flag": FLAG}, "flag", []),
        ({"u": U, "kind": KIND, "batch": [7] * N}, "kind", []),
        ({"diagnosis": KIND, "u": U, "colour": COLOUR}, "diagnosis", []),
        ({"u": U, "flag": FLAG, "colour": COLOUR}, "colour", ["label-guess"]),
        ({"u": U, "class": COLOUR, "survived": FLAG, "v": V}, "survived", ["label-guess"]),
        (
            {"PassengerId": range(N), "Survived": FLAG, "Sex": KIND, "Port": COLOUR},
            "Survived",
            [],
        ),
        ({"u": U, "left": FLAG, "band": COLOUR}, "left", ["label-guess"]),
        ({"price": U, "rooms": GRADE, "style": COLOUR}, "price", ["label-guess"]),
        ({"sex": KIND, "u": U, "charges": V}, "charges", []),
        ({"u": U, "HeartDisease": FLAG, "v": V}, "HeartDisease", ["label-guess"]),
        ({"colour": COLOUR, "u": U, "flag": FLAG}, "flag", ["label-guess"]),
        ({"u": U, "kind": KIND, "part": ["train", "test"] * 30}, "kind", ["left-out"]),
        (
            {"u": U, "kind": KIND, "seen": ["by me", "twice", *[""] * 58]},
            "kind",
            ["missing-values"],
        ),
        ({"u": U, "v": V, "label": ["a", "b"] * 3 + [""] * 54}, "label", ["unlabelled-rows"]),
        ({"fat": V, **{900 + k: U + k * V**2 for k in range(8)}}, "fat", ["label-guess"]),
    ],
)
def test_the_label_is_found_and_a_guess_is_reported(write, columns, label, warnings):
    data = load_file(write(columns))
    assert (data.label_column, codes(data)) == (label, warnings)


@pytest.mark.parametrize(
    ("columns", "ranking"),
    [
        ({"colour": COLOUR, "u": U, "grade": GRADE}, "'grade', 'colour'"),
        ({"u": U, "n": GRADE, "Class": COLOUR, "kind": KIND}, "'Class', 'kind', 'n'"),
        ({"bad": FLAG, "u": U, "job": COLOUR}, "'job', 'bad'"),
        ({"sort": KIND, "p": KIND[::-1], "q": FLAG, "site": COLOUR}, "'site', 'sort'"),
        ({"party": KIND, "p": FLAG, "vote": KIND[::-1]}, "'vote', 'party'"),
        ({"u": U, "v": V, "plant": GRADE, "car": [f"m{k}" for k in range(N)]}, "'plant', 'u'"),
    ],
)
def test_a_close_contest_lists_the_candidates_best_first(write, columns, ranking):
    with pytest.raises(InputError, match=f"--label: it could be {ranking}"):
        load_file(write(columns))


@pytest.mark.parametrize(
    ("counts", "is_number"),
    [([2, 2, 3, 5, 8, 10, 10, 8, 5, 3, 2, 2], True), ([9, 2, 5, 8, 2, 3, 7, 2, 6, 4, 9, 3], False)],
)
def test_marks_are_a_number_and_as_many_codes_are_classes(write, counts, is_number):
    data = load_file(write({"u": U, "v": V, "final": np.repeat(np.arange(5, 17), counts)}))
    assert len(data.class_names) == (0 if is_number else 12)


def test_ids_are_left_out_but_large_measurements_stay(write):
    ids, area = RANDOM.permutation(N) * 997 + 10**6, (10**6 + 10**5 * U).astype(int)
    names = [f"p{k}" for k in range(N)]
    assert load_file(write({"patient_id": ids, "who": names, "u": U, "k": KIND})).feature_names == (
        "u",
    )
    for first, count in ((ids, 2), (np.arange(1, N + 1), 2), (area, 3)):
        data = load_file(write({1: first, 2: U, 3: V, 4: KIND}, header=False))
        assert (len(data.feature_names), bool(data.diagnostics)) == (count, count == 2)


def test_flags_choose_the_columns(write):
    path = write({"u": ["oops", *U[1:]], "v": V, "grade": GRADE, "kind": KIND})
    assert load_file(path, "--ignore", "u", "3").feature_names == ("v",)
    assert load_file(path, "--features", "V", "grade").feature_names == ("v", "grade")
    data = load_file(path, "--numeric", "u", "--text", "grade")
    assert data.feature_names[2:] == tuple(f"grade = {k}" for k in range(5))
    assert data.x[0, 0] == pytest.approx(U[1:].mean())


def test_imputation_and_scaling_are_learnt_on_the_training_rows_only(write):
    u = np.where(np.arange(N) % 7, U, np.nan)
    path = write({"u": u, "row": np.arange(N) ** 2, "colour": COLOUR, "kind": KIND})
    data = source_of(path, "--test-share", 0.4).load()
    train, test = (
        np.sqrt(data.in_units(x)[:, 1].round()).astype(int) for x in (data.x, data.x_test)
    )
    table = np.column_stack(
        [u, np.arange(N) ** 2, *(c == COLOUR for c in ("blue", "green", "red"))]
    )
    imputer = SimpleImputer().fit(table[train])
    scaler = StandardScaler().fit(imputer.transform(table[train]))
    np.testing.assert_allclose(
        data.x_test, scaler.transform(imputer.transform(table[test])), atol=1e-12
    )
    assert "missing in 9 rows" in data.diagnostics[-1].message
    assert len(load_file(path, "--missing", "drop").x) == N - 9


def test_rows_without_a_label_are_kept_and_spellings_are_one_class(write):
    kind = ["", "?", "yes", " Yes ", *KIND[4:]]
    data = load_file(write({"u": U, "v": V, "kind": kind}))
    assert (data.class_names, data.x_unlabelled[:, 0].tolist()) == (("no", "yes"), U[:2].tolist())
    assert codes(data) == ["merged-classes", "unlabelled-rows"]


@pytest.mark.parametrize("constant", [0, 0.1, 1e30, "same"])
def test_a_constant_column_stays_and_does_no_harm(write, command, constant):
    plain = command("fit", write({"u": U, "v": V, "kind": KIND}), "--dim", 5)
    padded = command("fit", write({"u": U, "c": [constant] * N, "v": V, "kind": KIND}), "--dim", 5)
    assert padded["n_features"] == 3
    assert padded["risk"] == pytest.approx(plain["risk"])


def test_a_test_file_is_matched_by_name_and_the_errors_agree_with_scikit_learn(write, command):
    train = write({"u": U[:40], "v": V[:40], "kind": KIND[:40]})
    test = write({"Kind": KIND[40:], "note": COLOUR[40:], "V": V[40:], "u": U[40:]}, "test.csv")
    result = command("fit", train, "--test-file", test, "--no-standardize", "--dim", 2)
    x = np.column_stack([U, V])
    answers = KPMClassifier(dim=2).fit(x[:40], KIND[:40]).predict(x[40:])
    assert result["test_confusion"] == confusion_matrix(KIND[40:], answers).tolist()
    assert result["test_balanced_error"] == pytest.approx(
        1 - balanced_accuracy_score(KIND[40:], answers)
    )
    assert "needs the columns 'v'" in command(
        "fit", train, "--test-file", write({"u": U, "kind": KIND}, "t.csv")
    )


@pytest.mark.parametrize("header", [True, False])
def test_a_file_of_labels(write, header):
    features = write({"u": U, "flag": FLAG})
    labels = write({"verdict": np.char.add(KIND, " way")}, "answers.txt", header)
    assert load_file(features, "--labels", labels).labels.tolist() == (KIND == "yes").tolist()
    with pytest.raises(InputError, match="50 labels for 60 rows"):
        load_file(features, "--labels", write({"y": KIND[:50]}, "short.txt", header))


def test_classes_can_be_grouped(write):
    data = load_file(write({"u": U, "grade": GRADE}), "--classes", "3,4", "0,1")
    assert data.class_names == ("0, 1", "3, 4")
    assert data.labels.tolist() == (GRADE[GRADE != 2] > 2).tolist()


def test_labels_in_another_order_are_joined_by_their_ids(write):
    features, order = write({"ID": range(N), "u": U}), np.roll(range(N), 7)
    data = load_file(features, "--labels", write({"id": order, "y": KIND[order]}, "l.csv"))
    assert data.labels.tolist() == (KIND == "yes").tolist()
    with pytest.raises(InputError, match="does not name each of the table's rows once"):
        load_file(features, "--labels", write({"id": order // 2, "y": KIND}, "l.csv"))


@pytest.mark.parametrize(("table", "label"), [("inputs.csv", "kind"), ("data.csv", "flag")])
def test_outputs_are_the_labels_of_inputs_alone(write, table, label):
    write({"kind": KIND}, "outputs.csv")
    assert load_file(write({"u": U, "v": V, "flag": FLAG}, table)).label_column == label


@pytest.mark.parametrize(
    ("code", "rows", "flags", "classes"),
    [(-9, 4, "", 2), (9, 4, "", 2), (9, 20, "", 3), (2, 4, "", 3), (-9, 4, "--strays keep", 3)],
)
def test_a_code_for_no_answer_is_no_class_unless_it_is_named(write, code, rows, flags, classes):
    table = write({"u": U, "label": [*[code] * rows, *FLAG[rows:]]})
    assert load_file(table, "--classes", "1", str(code)).class_names == (str(code), "1")
    data = load_file(table, *flags.split())
    assert len(data.class_names) == classes
    if classes == 2:
        assert (data.labels.tolist(), len(data.x_unlabelled)) == (FLAG[rows:].tolist(), rows)


@pytest.mark.parametrize(
    ("names", "ending", "skipped"),
    [
        (range(N), ["Mean", "SD"], True),
        (np.char.mod("shop %d", range(N)), ["n", "Average", "Std. Dev.", "Max"], True),
        (np.char.mod("shop %d", range(N)), ["Max"], False),
        (COLOUR, ["Average"], False),
    ],
)
def test_rows_of_statistics_under_a_table_are_skipped(write, names, ending, skipped):
    more = [9] * len(ending)
    data = load_file(write({"name": [*names, *ending], "u": [*U, *more], "target": [*V, *more]}))
    assert len(data.x) == N + (0 if skipped else len(ending))


@pytest.mark.parametrize(("small", "factor"), [([803, 95, 140, 512], 1000), ([3, 5, 999, 7], 1)])
def test_points_beside_whole_hundreds_mark_thousands(write, small, factor):
    large = (1.001 + np.arange(N - 4) / 9).round(3)
    cells = [*small, *np.char.mod("%.3f", large)]
    data = load_file(write({"cost": cells, "label": KIND}), "--no-standardize", "--strays", "keep")
    assert data.x[:, 0] == pytest.approx([*small, *(factor * large)])


def test_a_placeholder_among_dates_is_missing(write):
    dates = ["1900-01-01"] * 9 + [f"2021-{1 + row * 5 % 12:02}-11" for row in range(N - 9)]
    data = load_file(write({"seen": dates, "u": U, "kind": KIND}), "--no-standardize")
    assert data.x[:, 0].min() > 2021


def test_short_codes_keep_their_case(write):
    assert len(load_file(write({"g": ["AA", "Aa", "aa"] * 20, "label": KIND})).feature_names) == 3


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ("a;b;label\n{n}000;0,5;{kind}\n", "a;b\n13.000;0\n", ["yes"]),
        ("m,red,{n},{kind}\n", "m,red,13\nm,red,NA\nm,red,1\n", ["yes", "yes", "no"]),
        ("a,b,label\n{n} kg,1,{kind}\n", "a,b\n300 g,1\n", "is in g, and was learnt in kg"),
    ],
)
def test_new_rows_are_read_as_the_training_rows_were(tmp_path, command, training, new, expected):
    *header, row = training.splitlines(keepends=True)
    rows = [row.format(n=n, kind="yes" if n > 6 else "no") for n in [*range(1, 20)] * 2]
    (tmp_path / "t.csv").write_text("".join(header + rows))
    (tmp_path / "new.csv").write_text(new)
    command("fit", tmp_path / "t.csv", "--kernel", "linear", "--save", tmp_path / "s.kpm")
    answer = command("predict", tmp_path / "s.kpm", tmp_path / "new.csv")
    assert expected in answer if isinstance(expected, str) else answer["predictions"] == expected


def test_a_first_row_that_looks_like_a_comment_is_reported(tmp_path):
    path = tmp_path / "marked.csv"
    path.write_text("a,b,label\n#1,3,x\n2,3,x\n3,0,y\n4,1,x\n5,2,y\n", encoding="utf-8")
    (skipped,) = [one for one in load_file(path).diagnostics if one.code == "skipped-lines"]
    assert "line 2" in skipped.message
