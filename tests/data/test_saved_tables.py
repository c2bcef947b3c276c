"""One table gives one result, however it is saved, and keeps what its format knows: categories, labels and gaps."""

import csv
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import rdata
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import doalg
from doalg.data import delimited, files
from doalg.data.counts import tally
from doalg.data.saved import saved_tables
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, FileError, QueryError
from doalg.syntax.queries import parse_expression

GRAPH, ATE = "Z -> X -> Y; Z -> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"
# Saved by R 4 with haven. samples/tables.R makes them.
SAMPLES = Path(__file__).parent / "samples"


def for_r(frame):
    return frame.astype({name: "string[python]" for name in frame if frame[name].dtype == "str"})


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "windows.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "unicode.txt": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "r.txt": lambda frame, path: frame.to_csv(path, sep=" ", index_label=False, na_rep="NA", quoting=csv.QUOTE_ALL),
    "numbered.txt": lambda frame, path: frame.to_csv(
        path, sep=" ", index_label=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC
    ),
    "table.parquet": lambda frame, path: frame.to_parquet(path),
    "BOOK.XLSX": lambda frame, path: frame.to_excel(path, engine="openpyxl", index=False, startrow=2, startcol=1),
    "stata.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "spss.sav": lambda frame, path: pyreadstat.write_sav(frame, path),
    "r.rds": lambda frame, path: rdata.write_rds(path, for_r(frame)),
    "r.RData": lambda frame, path: rdata.write_rda(path, {"trial": for_r(frame), "seed": 1}),
}
IN_MEMORY = [pl.from_pandas, pa.table, dict, lambda frame: frame.astype(object), lambda frame: frame.to_dict("list")]


def saved(frame, folder, name):
    WRITERS[name](frame, folder / name)
    return folder / name


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    z = random.integers(24, size=450)
    x = (random.random(450) < 0.35 + 0.3 * (z % 2)) * 1
    w = random.normal(size=450)
    return pd.DataFrame({"Z": z, "X": x, "W": w, "Y": 2 * x + 5 * (z % 2) + w})


ROWS = st.tuples(
    st.integers(-3, 2000),
    st.sampled_from(["café", "Größe", "a, b", 'say "no"', "x;y", "New York", None]),
    st.sampled_from([0.5, -1234.25, 1e-5, 3.0, None]),
)


@settings(max_examples=15, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROWS, max_size=12), st.booleans())
def test_every_form_holds_the_same_cells(tmp_path, monkeypatch, rows, large):
    monkeypatch.setattr(delimited, "LARGE", 0 if large else 10**9)
    monkeypatch.setattr(files, "BATCH_ROWS", 3)
    rows = [*rows, (1, "b", 0.25)]
    names = ["Age", "Place", "Dose"]
    frame = pd.DataFrame(rows, columns=names)
    for table in [*(saved(frame, tmp_path, name) for name in WRITERS), *(form(frame) for form in IN_MEMORY)]:
        opened = Table(table, names, Reading(categorical=("Age", "Dose")))
        columns = [column.encoded() for column in opened.columns(names).values()]
        assert list(zip(*[[[*levels, None][code] for code in codes] for levels, codes in columns], strict=True)) == rows
        counts = tally(opened, names)
        cells = zip(*[[[*counts.levels[n], None][code] for code in counts.codes[n]] for n in names], strict=True)
        assert dict(zip(cells, counts.sizes, strict=True)) == {row: rows.count(row) for row in rows}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_estimate_test_and_bounds(frame, tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "BATCH_ROWS", 100)
    frame = frame.assign(Z=frame.Z % 2, B=(frame.Y > 3) * 1, weight=1 + frame.Z)

    def results(table):
        found = doalg.estimate(GRAPH, ATE, table, weights="weight")
        bounds = doalg.bounds("X -> B; X <-> B", "P(B=1 | do(X=1))", table)
        return found.value, *found.interval, doalg.falsify("Z -> X; W", table).checks[0].p_value, bounds.lower

    assert results(saved(frame, tmp_path, name)) == pytest.approx(results(frame))


def labelled(path, frame, labels, **options):
    write = pyreadstat.write_dta if path.suffix == ".dta" else pyreadstat.write_sav
    write(frame, path, variable_value_labels=labels, **options)
    return path


SITES = {"Z": {code: f"Site {code}" for code in range(24)}}
CATEGORICAL = {
    "pandas": lambda frame, _: frame.astype({"Z": "category"}),
    "fractions": lambda frame, _: frame.assign(Z=pd.Categorical(frame.Z / 7)),
    "mapping": lambda frame, _: {**frame, "Z": pd.Categorical(frame.Z)},
    "arrow": lambda frame, _: pa.table(frame.astype({"Z": "category"})),
    "dask": lambda frame, _: pytest.importorskip("dask.dataframe").from_pandas(frame.astype({"Z": "category"}), 2),
    "enum": lambda frame, _: pl.from_pandas(frame).cast({"Z": pl.String}).cast({"Z": pl.Enum(map(str, range(30)))}),
    "parquet": lambda frame, folder: saved(frame.astype({"Z": "category"}), folder, "table.parquet"),
    "factor": lambda frame, folder: saved(frame.astype({"Z": str}).astype({"Z": "category"}), folder, "r.rds"),
    "stata": lambda frame, folder: labelled(folder / "t.dta", frame, SITES),
    "spss": lambda frame, folder: labelled(folder / "t.sav", frame, SITES),
    "nominal": lambda frame, folder: labelled(
        folder / "t.sav", frame, {}, variable_measure=dict.fromkeys("ZW", "nominal")
    ),
    "text cells": lambda frame, folder: saved(frame.astype({"Z": str, "W": str}), folder, "BOOK.XLSX"),
    "padded": lambda frame, folder: saved(frame.assign(Z=frame.Z.map("{:03}".format)), folder, "plain.csv"),
}


@pytest.mark.filterwarnings("ignore:Dask support")
@pytest.mark.parametrize("form", CATEGORICAL)
def test_a_categorical_column_is_categories_however_many(frame, tmp_path, form):
    table = CATEGORICAL[form](frame, tmp_path)
    assert doalg.estimate(GRAPH + "; W -> {X Y}", ATE, table).value == pytest.approx(2)
    assert doalg.estimate(GRAPH, ATE, table, method="plug-in").value == pytest.approx(2, abs=0.1)


def test_the_user_overrules_the_table(frame):
    found = doalg.estimate(GRAPH, ATE, frame.astype({"Z": "category"}), continuous="Z")
    assert found.value == doalg.estimate(GRAPH, ATE, frame, continuous="Z").value > 3


ARMS = pd.DataFrame({"X": [1, 1, 2, 2], "Y": [1, 2, 5, 99]})


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_a_query_may_give_a_code_or_its_label(tmp_path, ending):
    path = labelled(tmp_path / f"t.{ending}", ARMS, {"X": {1: "Placebo", 2: "Drug"}})
    for method in ("plug-in", "regression"):
        for value in ("1", '"Placebo"'):
            assert doalg.estimate("X -> Y", f"E[Y | do(X={value})]", path, method=method).value == pytest.approx(1.5)
    found = pickle.loads(pickle.dumps(doalg.estimate("X -> Y", "E[Y | do(X)]", path)))
    assert found.at(X="Drug").value == found.at(X=2).value == 52
    assert "2 (Drug)" in str(found)
    with pytest.raises(QueryError, match='X="Drug"'):
        doalg.estimate("X -> Y", "E[Y | do(X=drug)]", path)


@pytest.mark.parametrize("codes", [("c", "t"), (0.5, 1.5)])
def test_text_and_fractions_may_be_labelled_codes(tmp_path, codes):
    labels = {"X": dict(zip(codes, ["Placebo", "Drug"], strict=True))}
    path = labelled(tmp_path / "t.sav", ARMS.assign(X=[codes[x - 1] for x in ARMS.X]), labels)
    found = pickle.loads(pickle.dumps(doalg.estimate("X -> Y", "E[Y | do(X)]", path)))
    assert found.at(X="Drug").value == found.at(X=codes[1]).value == 52
    assert f"{codes[1]}" in json.dumps(found.to_json())
    assert doalg.estimate("X -> Y", 'E[Y | do(X="Drug")]', path).value == 52


def test_a_label_that_is_another_code_is_the_value(tmp_path):
    path = labelled(tmp_path / "t.sav", ARMS.assign(X=list("aabb")), {"X": {"a": "b", "b": "c"}})
    assert doalg.estimate("X -> Y", 'E[Y | do(X="b")]', path).value == 1.5


@pytest.mark.parametrize("method", ["plug-in", "regression"])
def test_true_is_never_the_code_labelled_no(tmp_path, method):
    path = labelled(tmp_path / "t.dta", ARMS, {"X": {1: "No", 2: "Yes"}})
    with pytest.raises(DataError, match='labels that code "No"'):
        doalg.estimate("X -> Y", "E[Y | do(X=True)]", path, method=method)
    assert doalg.estimate("X -> Y", 'E[Y | do(X="No")]', path, method=method).value == pytest.approx(1.5)
    assert doalg.estimate("X -> Y", "E[Y | do(X)]", path, method=method).at(X="No").value == pytest.approx(1.5)
    usual = labelled(tmp_path / "u.dta", ARMS.assign(X=ARMS.X - 1), {"X": {0: "No", 1: "Yes"}})
    assert doalg.estimate("X -> Y", "E[Y | do(X=True)]", usual, method=method).value == pytest.approx(52)


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda t: {**t, "X": t["X"].tolist()}])
def test_the_na_of_r_takes_no_other_row_with_it(form):
    for place in range(1, 19):
        x = np.array([0.0] + [1] * 18)
        x.view(np.uint64)[place] = 0x7FF00000000007A2
        counts = tally(Table(form({"X": x}), ["X"], Reading(drop_missing=True)), ["X"])
        assert (counts.levels["X"], counts.sizes.tolist()) == ([0, 1], [1, 17])


def test_a_workspace_may_hold_a_fitted_model_and_columns_of_any_shape():
    path = SAMPLES / "fitted.RData"
    for outcome, truth in (("Y", 1), ("Scaled", 0.125 / np.std([1, 0, 1, 1, 0, 2, 0, 2], ddof=1))):
        found = doalg.estimate(f"X -> {outcome}", f"E[{outcome} | do(X=0)]", path, drop_missing=True)
        assert found.value == pytest.approx(truth)
    assert doalg.estimate("Tags -> Y", 'E[Y | do(Tags="f")]', path).value == 2
    with pytest.raises(DataError, match=r"Powers .* one a cell"):
        doalg.estimate("Y -> Powers", "E[Powers]", path)
    rows = {table.name: table.rows() for table in saved_tables(path)}
    assert rows["arcs"] == [["from", "to"], ["a", "b"], ["b", "c"]]
    assert rows["turned"] == [["to", "a", "b"], ["a", "0", "0"], ["b", "1", "0"]]


def test_a_workspace_that_the_parser_fails_on_is_refused_with_the_mend():
    with pytest.raises(FileError, match=r"fitted glm .* saveRDS"):
        doalg.estimate("X -> Y", "E[Y]", SAMPLES / "glm.RData")


def test_labels_that_are_numbers_are_the_values(tmp_path):
    path = labelled(tmp_path / "t.dta", ARMS, {"X": {1: "0", 2: "1"}})
    assert doalg.estimate("X -> Y", "E[Y | do(X=1)]", path).value == 52


def test_two_tables_must_agree_on_their_labels(tmp_path):
    one = labelled(tmp_path / "a.dta", ARMS, {"X": {1: "f", 2: "m"}})
    other = labelled(tmp_path / "b.dta", ARMS, {"X": {1: "m", 2: "f"}})
    with pytest.raises(DataError, match="X=1 is labelled"):
        doalg.estimate("X -> Y; T -> X; T [population]", "E*[Y]", {"P(X, Y | T=1)": one, "P*(X)": other})


def test_a_code_for_no_answer_is_never_averaged(tmp_path):
    query, refused = "E[Y | do(X=2)]", {"Y": {99: "Refused"}}
    undeclared = labelled(tmp_path / "a.sav", ARMS, refused)
    with pytest.raises(DataError, match="99 = 'Refused'"):
        doalg.estimate("X -> Y", query, undeclared)
    assert doalg.estimate("X -> Y", query, undeclared, continuous="Y").value == 52
    declared = labelled(tmp_path / "b.sav", ARMS, refused, missing_ranges={"Y": [99]})
    with pytest.raises(DataError, match="Y is missing"):
        doalg.estimate("X -> Y", query, declared)
    assert doalg.estimate("X -> Y", query, declared, drop_missing=True).value == 5


@pytest.mark.parametrize("name", ["trial.RData", "trial.dta", "trial.txt"])
def test_files_that_r_itself_saved(name):
    query = 'E[Score | do(Arm="new drug")] - E[Score | do(Arm="Größe")]'
    with pytest.raises(DataError, match=r"Score is missing .* 1 row"):
        doalg.estimate("Arm -> Score", query, SAMPLES / name)
    assert doalg.estimate("Arm -> Score", query, SAMPLES / name, drop_missing=True).value == pytest.approx(4)


def test_an_r_matrix_keeps_its_names():
    rows = {table.name: table.rows() for table in saved_tables(SAMPLES / "trial.RData")}
    assert rows["edges"] == [["", "a", "b"], ["a", "0", "1"], ["b", "0", "0"]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_is_found_by_its_columns_or_its_name(tmp_path):
    query, notes = "E[Y | do(X=1)]", [["Variable", "Meaning"], ["X", "dose"], ["Y", "pain"]]
    pilot = [["Effect of X on Y"], [], ["X", "Y"], [True, 3], [], [False, 1]]
    found = doalg.estimate("X -> Y", query, workbook(tmp_path / "a.xlsx", Notes=notes, Pilot=pilot))
    assert found.value == 3
    assert "Read the table Pilot" in found.notes[0]
    both = workbook(tmp_path / "b.xlsx", Pilot=pilot, Main=[["X", "Y"], [1, 7]])
    with pytest.raises(DataError, match=r"Pilot and Main.*b\.xlsx#Pilot"):
        doalg.estimate("X -> Y", query, both)
    assert doalg.estimate("X -> Y", query, f"{both}#Main").value == 7
    with pytest.raises(DataError, match="Did you mean Main"):
        doalg.estimate("X -> Y", query, f"{both}#main")


@pytest.mark.parametrize(("row", "words"), [([1, "#DIV/0!"], "'#DIV/0!'"), (["Total", 4], "totals")])
def test_a_doubtful_row_of_a_sheet_is_named(tmp_path, row, words):
    path = workbook(tmp_path / "a.xlsx", Data=[[None, *cells] for cells in (["X", "Y"], [0, 1], [1, 3], row)])
    with pytest.raises(DataError, match=f"Row 4 of .*#Data .*{words}"):
        doalg.estimate("X -> Y", ATE, path)


@pytest.mark.parametrize("name", ["BOOK.XLSX", "stata.dta", "spss.sav", "r.rds", "table.parquet"])
def test_a_file_that_was_cut_short_is_refused(frame, tmp_path, name):
    path = saved(frame, tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(FileError, match="Cannot read"):
        doalg.estimate(GRAPH, ATE, path)


def test_series_are_matched_by_their_index(frame):
    shuffled = {name: frame[name].sample(frac=1, random_state=seed) for seed, name in enumerate(frame)}
    truth = doalg.estimate(GRAPH, ATE, frame, method="regression").value
    assert doalg.estimate(GRAPH, ATE, shuffled, method="regression").value == pytest.approx(truth)
    for change, words in [
        ({"Z": frame.Z[3:]}, "Z is missing .* 3 rows"),
        ({"Y": list(frame.Y)}, "Y has none"),
        ({"Y": frame.Y.set_axis(frame.Z)}, "Y repeats"),
        ({"Y": frame.set_index(["Z", "W"]).Y}, "the same levels"),
    ]:
        with pytest.raises(DataError, match=words):
            doalg.estimate(GRAPH, ATE, shuffled | change)


def test_a_frame_without_rows_is_refused():
    with pytest.raises(DataError, match="no observations"):
        doalg.estimate("X -> Y", ATE, pa.table({"X": [], "Y": []}))


def test_a_masked_cell_is_missing():
    with pytest.raises(DataError, match="Y is missing"):
        doalg.estimate("X -> Y", ATE, {"X": [0, 1, 1], "Y": np.ma.masked_equal([1, 2, -9], -9)})


@pytest.mark.parametrize("kind", [bool, object, "boolean", "category", str, int])
@pytest.mark.parametrize("method", ["plug-in", "regression"])
def test_true_and_false_match_any_column_of_them(kind, method):
    table = pd.DataFrame({"X": pd.Series([True, False, True, False]).astype(kind), "Y": [5, 1, 7, 3]})
    for query in (ATE, "E[Y | do(X=True)] - E[Y | do(X=FALSE)]"):
        assert doalg.estimate("X -> Y", query, table, method=method).value == pytest.approx(4)


def test_true_and_false_are_literals():
    assert parse_expression("P(Y(True)=false | Z=TRUE)") == parse_expression("P(Y(1)=0 | Z=1)")
    assert parse_expression("P(True=true)") == parse_expression("P(True)")


FORKED = """
import multiprocessing, sys
import doalg, polars
from doalg.data import delimited

delimited.LARGE = 100
TABLES = ["plain.csv", "table.parquet", {"X": [0, 1], "Y": [1, 2]}, polars.read_csv("plain.csv").cast({"X": str})]
def one(number):
    return doalg.estimate("X -> Y", "E[Y | do(X=1)]", TABLES[number]).value
here = list(map(one, range(4)))
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(one, range(4)).get(30) == here
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by habit")
def test_a_forked_worker_can_estimate(frame, tmp_path):
    saved(frame, tmp_path, "plain.csv"), saved(frame, tmp_path, "table.parquet")
    subprocess.run([sys.executable, "-c", FORKED], cwd=tmp_path, check=True)


def test_a_small_file_needs_no_frame_library(frame, tmp_path):
    code = f"import doalg, sys; doalg.estimate({GRAPH!r}, {ATE!r}, 'plain.csv'); print(*sys.modules)"
    saved(frame.assign(Z=frame.Z % 2), tmp_path, "plain.csv")
    modules = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert not {"narwhals", "pandas", "polars", "pyarrow"}.intersection(modules.stdout.split())
