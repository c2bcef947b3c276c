"""Every kind of table gives the same number, and a doubtful one gives a message."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import doalg
from doalg.data import delimited, texts
from doalg.data.counts import tally
from doalg.data.tables import Reading, Table
from doalg.errors import DataError, DoalgError
from doalg.estimation.estimate import evaluate
from doalg.syntax.queries import parse_formula

BACK_DOOR = parse_formula('sum_{Z} E[Y | X="b", Z] P(Z)')
GRAPH, QUERY = "Z -> X -> Y; Z -> Y", 'E[Y | do(X="b")]'
CLEAN = "Z,X,Y\n0,a,1.5\n0,b,2.5\n0,b,-3.5\n1,a,4\n1,b,1000.25\n"
TRUTH = 0.6 * -0.5 + 0.4 * 1000.25


def cells(source, names):
    counts = tally(Table(source, names, Reading()), names)
    counts.require_complete(names)
    rows = zip(*[[counts.levels[name][code] for code in counts.codes[name]] for name in names], strict=True)
    return dict(zip(rows, counts.totals, strict=True))


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    z = random.integers(3, size=600)
    x = np.where(random.random(600) < 0.2 + 0.3 * z, "b", "a")
    return pd.DataFrame({"Z": z, "X": x, "Y": 1e9 + z + random.normal(size=600), "w": random.uniform(0.5, 2, 600)})


@pytest.fixture(params=["small", "large"])
def either_parser(request, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE", 0 if request.param == "large" else 10**9)


def saved(frame, path):
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)
    return path


FORMS = {
    "pandas": lambda frame, _: frame,
    "categorical": lambda frame, _: frame.astype({"X": pd.CategoricalDtype(["unused", "b", "a"]), "Z": "category"}),
    "nullable": lambda frame, _: frame.convert_dtypes(),
    "objects": lambda frame, _: frame.astype({"X": object}),
    "polars": lambda frame, _: pl.from_pandas(frame).cast({"X": pl.Categorical, "Z": pl.Float32}),
    "lazy polars": lambda frame, _: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame, _: pa.table(frame),
    "duckdb": lambda frame, _: pytest.importorskip("duckdb").from_df(frame),
    "dask": lambda frame, _: pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3),
    "columns": lambda frame, _: frame.to_dict("list"),
    "records": lambda frame, _: frame.to_dict("records"),
    "csv": lambda frame, folder: saved(frame, folder / "data[1].csv"),
    "parquet": lambda frame, folder: saved(frame, folder / "data[1].parquet"),
}
pytestmark = pytest.mark.filterwarnings("ignore:Dask support")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_weighted_estimate(form, frame, tmp_path):
    treated = frame[frame.X == "b"]
    means = (treated.Y * treated.w).groupby(treated.Z).sum() / treated.w.groupby(treated.Z).sum()
    truth = means @ frame.w.groupby(frame.Z).sum() / frame.w.sum()
    table = FORMS[form](frame, tmp_path)
    found = evaluate(BACK_DOOR, table, weights="w", bootstrap=200)
    assert found.value == pytest.approx(truth, abs=1e-4)
    assert 0.2 < found.interval[1] - found.interval[0] < 0.4
    assert doalg.estimate(GRAPH, QUERY, table, weights="w", method="regression").value == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_missing_cells_are_never_dropped_unasked(form, frame, tmp_path):
    for column in "ZXY":
        holed = frame.assign(**{column: frame[column].mask(frame.index == frame.X.eq("b").idxmax())})
        table = FORMS[form](holed, tmp_path)
        for method in ("plug-in", "regression"):
            with pytest.raises(DataError, match=f"{column} is missing .* in 1 row,"):
                doalg.estimate(GRAPH, QUERY, table, method=method)
    found = evaluate(BACK_DOOR, table, drop_missing=True)
    assert found.value == pytest.approx(evaluate(BACK_DOOR, holed.dropna()).value, abs=1e-4)
    assert "Left out 1 row " in found.notes[0]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_counts(form, frame, tmp_path):
    small = frame.assign(Y=(frame.w * 50).astype("int8") % 3 - 1, B=frame.w > 1)
    expected = small.value_counts(["Z", "X", "Y", "B"]).to_dict()
    assert cells(FORMS[form](small, tmp_path), ["Z", "X", "Y", "B"]) == expected
    with pytest.raises(DataError, match="X is missing"):
        cells(FORMS[form](small.assign(X=small.X.mask(small.B)), tmp_path), ["Z", "X"])


def test_a_lazy_table_is_counted_by_its_engine(monkeypatch):
    duckdb = pytest.importorskip("duckdb")
    import narwhals as nw

    fetched, collect = [], nw.LazyFrame.collect
    monkeypatch.setattr(nw.LazyFrame, "collect", lambda self: fetched.append(collect(self)) or fetched[-1])
    rows = duckdb.sql("select i % 3 as Z, if(i % 2 = 0, 'a', 'b') as X, i / 2 as Y from range(600000) t(i)")
    assert evaluate(BACK_DOOR, rows).value == pytest.approx(150000)
    assert max(map(len, fetched)) <= 1000


@pytest.mark.parametrize("method", ["plug-in", "regression"])
def test_counts_may_be_a_databases_own_sums(method):
    rows = "(select i % 3 as Z, if(i % 2 = 0, 'a', 'b') as X, i % 5 as Y from range(300) t(i))"
    cells = pytest.importorskip("duckdb").sql(f"select Z, X, Y, sum(1) as n from {rows} group by all")
    assert doalg.estimate(GRAPH, QUERY, cells, counts="n", method=method).value == pytest.approx(2)


@pytest.mark.parametrize("method", ["plug-in", "regression"])
def test_a_count_column_stands_for_its_rows(method):
    cells = pd.DataFrame(
        {"Z": [0, 0, 0, 1, 1, 1], "X": list("abbabb"), "Y": [0, 0, 1, 0, 0, 1], "n": [9, 8, 7, 6, 5, 4]}
    )
    rows = doalg.estimate(GRAPH, QUERY, cells.loc[cells.index.repeat(cells.n), ["Z", "X", "Y"]], method=method)
    counted = doalg.estimate(GRAPH, QUERY, cells, counts="n", method=method)
    assert (counted.value, counted.observations) == (pytest.approx(rows.value), 39)
    assert counted.interval == pytest.approx(rows.interval)
    for bad in (-1, 0.5, None, np.inf):
        with pytest.raises(DataError, match="n must be filled"):
            doalg.estimate(GRAPH, QUERY, cells.assign(n=[bad, 9, 9, 9, 9, 9]), counts="n", method=method)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1000.25", '"1,000.25"'),
        *[CLEAN.replace(",", ";").replace(".", ",").replace("1000", f"1{mark}000") for mark in ".\xa0"],
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", ").replace("b", '"b"').replace("-", "−"),
        'A "title", with commas, and more,\n\nsep=,\n' + CLEAN,
        CLEAN.replace("\n", ",\n").replace("1,a", ",,,\n\n  \n1,a") + ",,\n",
        CLEAN.replace("Z,X,Y", "z ,x,y").replace("\n0", "\nFALSE").replace("\n1", "\ntrue"),
        CLEAN.replace("\n0,a", "\n0.0,a").replace("1000.25", "1.00025e3").rstrip(),
    ],
)
def test_files_as_people_save_them(text, tmp_path, either_parser):
    (path := tmp_path / "data.csv").write_bytes(text.encode())
    assert evaluate(BACK_DOOR, path).value == pytest.approx(TRUTH)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("1000.25", '"1,000"'), "Line 6 .* '1,000'"),
        (CLEAN.replace("1000.25", "1,000.25"), "more fields"),
        (CLEAN.replace(",", ";").replace(".", ",").replace("1000,25", "1.000"), "Line 6 .* '1.000'"),
        ("Title\n\n" + CLEAN.replace("2.5", "#DIV/0!"), "Line 5 .* '#DIV/0!'"),
        (CLEAN.replace("2.5", "n/a"), "Y is missing"),
        (CLEAN.replace("2.5", "inf"), "infinite"),
        (CLEAN.replace("1,b", "1,B"), "both 'B' and 'b'"),
        (CLEAN + "Total,,1005\n", "totals"),
        *[(CLEAN + f"{words},,1005\n", "Line 7 .* totals") for words in ("Total (n=5)", "Sum of all", "Mean")],
        (CLEAN + "Total,,1005\nSource: a survey,,\n", "Line 7 .* totals"),
        (CLEAN.replace("1,a", "Subtotal,,0.5\n1,a") + "Subtotal,,1004\n", "Line 5 .* totals"),
        ("id;Z;X;Y\n1;0;b;1;a\n2;1;b;2;b\n", "Line 2 .* each column a heading"),
        (CLEAN.replace("\n1,a", "\n01,a"), "07 and 7"),
        (CLEAN.encode() + "1,é,2\n".encode() + "1,é,2\n".encode("cp1252"), "line 8 is not UTF-8"),
        (CLEAN.replace("Z,X,Y", "Z,X,X"), "2 columns could be X"),
        (CLEAN.replace("Z,X,Y", "W,X,Y"), r"Z \[latent\]"),
        ("Z,X,Y\n", "no observations"),
        ("", "empty"),
        (CLEAN.encode() + b"1,\x81,2\n", "UTF-8"),
        (CLEAN + CLEAN, "Line 7 .* repeats the header"),
        (CLEAN.replace("0,a", '0,"a'), "Line 2 .* Close each quote"),
        ("Z,X,Y\n0,b,1,5\n1,b,2,5\n", "more fields"),
        ("Z X Y\n0 b 1\n1  2\n", "Line 3 .* fewer fields"),
        (b"PAR1 and no more", "Cannot read"),
    ],
)
def test_doubtful_files_are_refused(content, words, tmp_path, either_parser):
    (path := tmp_path / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(DoalgError, match=words):
        evaluate(BACK_DOOR, path)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"Z": [0, 1], "X": ["b"]}, "X has 1 values"),
        ({"Z": [0, "a"], "X": ["b", "b"], "Y": [1, 1]}, "only numbers or only text"),
        ({"Z": [[0]], "X": ["b"], "Y": [1]}, "one a cell"),
        ({"Z": [10**400], "X": ["b"], "Y": [1]}, "enormous"),
        ({"Z": {0, 1}}, "a list of values"),
        ({"Z": [0], "X": ["b"], "Y": [1e300]}, "enormous"),
        ({"Z": 1}, "a list of values"),
        (np.zeros((2, 2)), "not a table"),
        ("absent.csv", "no file absent.csv"),
    ],
)
def test_what_is_no_table_is_refused(table, words):
    with pytest.raises(DoalgError, match=words):
        evaluate(BACK_DOOR, table)


def test_a_continuous_column_is_categories_only_when_declared():
    table = {"Z": np.arange(40).repeat(2) / 7, "X": ["a", "b"] * 40, "Y": [0, 1] * 40}
    for z in (table["Z"], np.arange(40).repeat(2)):
        with pytest.raises(DataError, match="Z is continuous"):
            evaluate(BACK_DOOR, table | {"Z": z})
        assert evaluate(BACK_DOOR, table | {"Z": z}, categorical="Z").value == pytest.approx(1)
    assert evaluate(parse_formula("sum_{Z} value(Z) P(Z)"), table).value == pytest.approx(table["Z"].mean())


def test_counts_list_the_cells_that_occur():
    assert cells({"A": [True, True, False], "B": ["x", "x", "y"]}, ["B", "A"]) == {("x", 1): 2, ("y", 0): 1}


def test_a_markdown_fence_is_named(tmp_path):
    (path := tmp_path / "fenced.csv").write_text(f"```csv\n{CLEAN}```\n")
    with pytest.raises(DataError, match=r"Line 8 .* Markdown fence"):
        doalg.estimate(GRAPH, QUERY, path)


CELLS = st.sampled_from(
    ["1.5", "-2", "0,25", "1e3", ".5", "1.000", "NA", "", "07", "e", "1-2", "NAN", "Total", '"', "X"]
)


@settings(max_examples=99, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=3))
def test_the_short_cuts_change_nothing(tmp_path, monkeypatch, rows):
    (path := tmp_path / "data.csv").write_text("X;Y\n" + "".join(f"{x};{y}\n" for x, y in rows))

    def outcome():
        try:
            columns = Table(path, "XY", Reading()).columns("XY").values()
        except DoalgError as error:
            return str(error)
        return [(column.encoded()[0], column.encoded()[1].tolist(), column.categorical) for column in columns]

    quick = outcome()
    with monkeypatch.context() as patch:
        patch.setattr(delimited.Delimited, "_looks_plain", lambda _: False)
        patch.setattr(texts, "_plain_fractions", lambda *_: None)
        assert outcome() == quick


def test_total_may_be_a_category(tmp_path, either_parser):
    (path := tmp_path / "data.csv").write_text("X,Y\nSubtotal,1\nTotal,2\nSubtotal,3\nTotal,4\n")
    assert doalg.estimate("X -> Y", 'E[Y | do(X="Total")]', path).value == 3


def test_a_zero_in_front_marks_a_code(tmp_path, either_parser):
    (path := tmp_path / "data.csv").write_text("A,B,C\n07,0,01.5\n12,10,02\n")
    columns = Table(path, "ABC", Reading()).columns("ABC").values()
    assert [column.categorical for column in columns] == [True, False, False]


def test_a_column_that_is_not_needed_may_hold_anything():
    table = {"X": [0, 1], "Y": [1, 7], "tags": [["a"], ["b"]], "remark": [1, "a"]}
    assert doalg.estimate("X -> Y", "E[Y | do(X=1)]", table).value == 7


def test_infinity_is_no_category():
    with pytest.raises(DataError, match="infinite"):
        doalg.estimate(GRAPH, QUERY, {"Z": [0.0] * 9 + [np.inf], "X": ["b"] * 10, "Y": [1] * 10})


def test_a_table_of_counts_is_never_taken_for_a_sample():
    table = {"Sex": list("ffffmmmm"), "X": [0, 0, 1, 1] * 2, "Y": [0, 1] * 4, "Freq": [9, 1, 3, 7, 8, 2, 1, 9]}
    with pytest.raises(DataError, match="Name Freq in `counts`"):
        doalg.estimate("X -> Y", "E[Y | do(X=1)]", table)
    assert doalg.estimate("X -> Y", "E[Y | do(X=1)]", table, counts="Freq").value == pytest.approx(0.8)
    people = doalg.estimate("X -> Y", "E[Y | do(X=1)]", table | {"Id": list(range(8))})
    assert people.value == 0.5 and any("counted once" in note for note in people.notes)
