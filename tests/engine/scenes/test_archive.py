import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.settings import Pin, Settings, Show, View
from kpm_engine.workspaces.export.parts import parts_of
from kpm_engine.workspaces.scenes import archive
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from tests.support import fit_model, source_of

SAMPLES = Path(__file__).parent / "samples"


def random_scene(seed, folder):
    random = np.random.default_rng(seed)
    x, labels = random.normal(size=(30, 2)), np.arange(30) % 2
    rows = (
        f"{a},{b if b < 1 else ''},{'xy'[int(a > 0)]},é{k}\n"
        for (a, b), k in zip(x, labels, strict=True)
    )
    (folder / "t.csv").write_text("<a>,b,c,class\n" + "".join(rows), encoding="utf-8")
    source = [
        source_of(folder / "t.csv", "--test-share", 0.2, "--seed", seed),
        Painted.blank().added(x[:15], 0).added(x[15:] + 1, 1).added(x[:2], -1),
        replace(find_source("moons"), size=40, seed=seed),
    ][seed % 3]
    model = ModelSettings(
        select="slope", sigma=random.uniform(0.5, 2), dim=int(random.integers(1, 6))
    )
    pin = Pin(line=Numbers(np.vstack([x, [np.nan] * 2])), axis_names=("x1", "x2"), caption="old")
    view = View(aspect=random.uniform(1, 2), study="errors")
    return Scene(explore=Settings(source=source, model=model, view=view, show=Show(pin=pin)))


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    index = json.loads(members["scene.json"])
    change(index)
    with zipfile.ZipFile(path, "w") as new:
        for name, contents in (members | {"scene.json": json.dumps(index)}).items():
            new.writestr(name, contents)
    return path


@pytest.fixture
def saved(tmp_path):
    save_scene(random_scene(0, tmp_path), tmp_path / "s.kpm")
    return tmp_path / "s.kpm"


@pytest.mark.parametrize("seed", range(6))
def test_a_scene_opens_elsewhere_to_the_same_picture(tmp_path, seed):
    scene, path = random_scene(seed, tmp_path), tmp_path / "s.kpm"
    save_scene(scene, path)
    (tmp_path / "t.csv").unlink()
    again = load_scene(path)
    assert again == scene.portable()
    assert tmp_path.name not in zipfile.ZipFile(path).read("scene.json").decode()
    before, after = (Explorer().compute(each.explore) for each in (scene, again))
    np.testing.assert_array_equal(after.boundary.shades, before.boundary.shades)
    np.testing.assert_array_equal(after.risk, before.risk)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.kpm")), ids=lambda path: path.name)
def test_samples_of_every_released_format_open_whole(path, tmp_path):
    def contains(new, old):
        if isinstance(old, dict):
            return all(contains(new[key], value) for key, value in old.items())
        return all(map(contains, new, old)) if isinstance(old, list) else new == old

    scene = load_scene(path)
    save_scene(scene, tmp_path / "again.kpm")
    old, new = (
        json.loads(zipfile.Path(p, "scene.json").read_bytes())
        for p in (path, tmp_path / "again.kpm")
    )
    model = old["scene"]["explore"]["model"]
    for name in ("balanced", "max_dim"):
        if old["version"] == 1 and not model[name]:  # no choice of the user's, so it is migrated
            del model[name]
    if old["version"] <= 2 and model["kernel"] == "gaussian":  # likewise
        model["kernel"] = None
    view = old["scene"]["explore"]["view"]
    if view.pop("components", True) is False:
        view["plane"] = "columns"
    if old["version"] <= 2:  # `test_released_views.py` checks the tabs that these open on
        del view["svm"], view["study"]
    assert contains(new["scene"], old["scene"])
    expected = json.loads((SAMPLES / "expected.json").read_bytes())[path.name]
    snapshot = Explorer().compute(scene.explore)
    assert snapshot.risk[:5] == pytest.approx(expected["risk"], abs=1e-6)
    assert snapshot.confusion.counts.tolist() == expected["confusion"]


@pytest.mark.parametrize(
    ("view", "is_pinned", "plane"),
    [
        ({"components": True, "axes": [0, 1]}, False, None),
        ({"components": True, "axes": [0, 1]}, True, "linear"),
        ({"components": True, "axes": [2, 0]}, False, "linear"),
        ({"components": False, "axes": [0, 1]}, False, "columns"),
    ],
)
def test_format_1_keeps_a_plane_that_was_chosen_or_drawn_on(saved, view, is_pinned, plane):
    def change(index):
        explore, index["version"] = index["scene"]["explore"], 1
        explore["view"] = view
        explore["show"]["pin"] = explore["show"]["pin"] if is_pinned else None

    opened = load_scene(rewritten(saved, change)).explore.view
    assert (opened.plane, list(opened.axes)) == (plane, view["axes"])


def test_a_penalty_from_format_1_gives_the_dimension_that_it_gave():
    settings = load_scene(SAMPLES / "v1-penalty.kpm").explore
    models = settings.model, settings.with_largest(None).model
    kept, longer = (fit_model(settings.source.load(), model).choices[0] for model in models)
    assert kept.dimension == 50  # as the release that wrote it found
    assert longer.dimension > 50


@pytest.mark.parametrize(
    ("data", "written", "changed"),
    [
        ("iris", {}, {"balanced": None}),
        ("iris", {"balanced": True}, {}),
        ("iris", {"dim": 3}, {}),
        ("iris", {"stretch": (20, 70)}, {"max_dim": 50}),
        ("iris", {"penalty": 0.01, "max_dim": 90}, {}),
        ("iris", {"penalty": 0.01, "select": "auto"}, {}),
        ("heart", {"penalty": 0.01}, {}),
    ],
)
def test_format_1_keeps_each_choice_and_frees_each_default(tmp_path, data, written, changed):
    model = ModelSettings(**{"select": "slope", "balanced": False, **written})
    path = tmp_path / "s.kpm"
    save_scene(Scene(explore=Settings(source=find_source(data), model=model)), path)
    assert load_scene(path).explore.model == model
    rewritten(path, lambda index: index.update(version=1))
    assert load_scene(path).explore.model == replace(model, **changed)


def test_there_is_a_sample_of_each_version():
    assert {path.name[:2] for path in SAMPLES.glob("*.kpm")} == {
        f"v{k + 1}" for k in range(archive.VERSION)
    }


def test_a_newer_scene_is_named_as_such_and_left_alone(saved):
    before = rewritten(saved, lambda index: index.update(version=99, scene=[])).read_bytes()
    with pytest.raises(InputError, match=r"s\.kpm: .*format 99, from a newer"):
        load_scene(saved)
    assert saved.read_bytes() == before


def test_damaged_bytes_give_the_scene_or_a_message(saved):
    random, whole, scene, refused = (
        np.random.default_rng(0),
        saved.read_bytes(),
        load_scene(saved),
        0,
    )
    for round_ in range(150):
        raw = bytearray(whole[: random.integers(1, len(whole))] if round_ % 9 == 0 else whole)
        raw[random.integers(len(raw))] = random.integers(256)
        saved.write_bytes(raw)
        try:
            assert load_scene(saved) == scene
        except InputError as error:
            refused += "damaged" in str(error)
    assert refused > 100


@pytest.mark.parametrize("seed", range(3))
def test_edited_values_give_a_picture_or_a_message(tmp_path, seed):
    random, scene, path, outcomes = (
        np.random.default_rng(seed),
        random_scene(seed, tmp_path),
        tmp_path / "s.kpm",
        set(),
    )

    def spoil(index):
        holder = index["scene"]["explore"]
        while True:
            key = (
                random.choice(list(holder))
                if isinstance(holder, dict)
                else random.integers(len(holder))
            )
            if not (isinstance(holder[key], dict | list) and holder[key]):
                break
            holder = holder[key]
        holder[key] = [None, -1, 0, 77, 1e300, "?", [], True][random.integers(8)]

    for _ in range(40):
        save_scene(scene, path)
        try:
            outcomes.add(len(parts_of(load_scene(rewritten(path, spoil)), ["boundary"])))
        except InputError:
            outcomes.add("message")
    assert outcomes == {1, "message"}


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    before, scene = {path: path.read_bytes() for path in saved.parent.iterdir()}, load_scene(saved)
    monkeypatch.setattr(archive.npy, "write_array", full)
    with pytest.raises(InputError, match="No space left"):
        save_scene(scene, saved)
    assert {path: path.read_bytes() for path in saved.parent.iterdir()} == before


def test_a_scene_of_format_1_keeps_the_label_that_was_guessed_then(tmp_path):
    rows = (f"{k % 2},{k * k % 11},{'ABC'[k % 3]}\n" for k in range(30))
    (tmp_path / "t.csv").write_text("survived,fare,port\n" + "".join(rows))
    save_scene(Scene(explore=Settings(source=source_of(tmp_path / "t.csv"))), tmp_path / "s.kpm")
    assert load_scene(tmp_path / "s.kpm").explore.source.load().label_column == "survived"
    old = load_scene(rewritten(tmp_path / "s.kpm", lambda index: index.update(version=1)))
    assert old.explore.source.load().label_column == "port"
