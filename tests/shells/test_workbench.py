"""The workbench in a real Chromium, against a real server. One page serves all the tests."""

import base64
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from browsing import Bench, chromium
from programs import needs
from served import serving

import doalg

pytestmark = [needs("chromium"), pytest.mark.xdist_group("workbench")]

MARKS = "; X [exposure]; Y [outcome]"
BACK_DOOR, FRONT_DOOR, BOW = "Z -> X -> Y; Z -> Y" + MARKS, "X -> M -> Y; X <-> Y" + MARKS, "X -> Y; X <-> Y" + MARKS


@pytest.fixture(scope="module")
def opened():
    with serving("Dose -> Pain; Dose [exposure]; Pain [outcome]") as server, chromium() as browser:
        bench = Bench(browser, server.address)
        bench.first_seen = bench.shown(".node")
        yield bench


@pytest.fixture
def bench(opened):
    yield opened
    opened.page.evaluate("document.getElementById('evidence-tab').click()")
    faults, opened.faults[:] = opened.faults[:], []
    assert not faults


def graph_in(bench):
    return doalg.Graph(bench.page.input_value("#graph"))


def verdict(bench):
    return bench.text("#answer .verdict")


def drop(bench, name, data, zone):
    script = """([name, base64, zone]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], name));
        document.body.dispatchEvent(new DragEvent("dragenter", { dataTransfer, bubbles: true }));
        const { x, y } = document.getElementById(zone).getBoundingClientRect();
        document.elementFromPoint(x + 30, y + 30).dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    bench.page.evaluate(script, [name, base64.b64encode(data).decode(), zone])


def copied(bench, button):
    bench.page.evaluate("document.getElementById('notice').replaceChildren()")
    bench.page.evaluate("id => document.getElementById(id).click()", button)
    bench.page.wait_for_selector("#notice :text('Copied')")
    return bench.page.evaluate("navigator.clipboard.readText()")


def test_it_opens_the_graph_of_the_command_line(bench):
    assert bench.first_seen == {"Dose, exposure", "Pain, outcome"}


def test_drawing_with_the_mouse(bench):
    bench.press("New")
    for x, y in (350, 450), (750, 450), (550, 250):
        bench.page.mouse.dblclick(x, y)
    bench.page.keyboard.type("Age\n")
    for first, second in ("X", "Y"), ("Age", "X"), ("Age", "Y"):
        bench.join(first, second)
    assert verdict(bench) == "No question yet"
    for node, mark in ("X", "Treatment"), ("Y", "Outcome"):
        bench.page.mouse.click(*bench.centre(node))
        bench.press(mark, "checkbox")
    assert graph_in(bench) == doalg.Graph(BACK_DOOR.replace("Z", "Age"))
    assert "adjustment" in bench.text("#answer")

    bench.press("Bidirected", "radio")
    bench.join("X", "Y")
    assert verdict(bench) == "Not identifiable"
    bench.press("Delete")
    assert verdict(bench) == "Identified"
    bench.press("Undo")
    assert "X <-> Y" in bench.statements()
    bench.press("Redo")
    assert "X <-> Y" not in bench.statements()
    bench.press("Directed", "radio")

    bench.drag(bench.centre("Age"), (500, 200))
    bench.drag((300, 600), (330, 610))
    assert bench.centre("Age") == pytest.approx((530, 210), abs=1)
    width = bench.box("X")["width"]
    bench.press("Zoom in")
    assert bench.box("X")["width"] > width
    bench.press("Tidy")
    bench.page.wait_for_function("() => document.querySelector('[data-node=Age]').getBoundingClientRect().y > 230")


def test_drawing_with_the_keyboard(bench):
    bench.pose('A [pos="0,0"]; B [pos="1,0"]', query="P(B | do(A))")
    bench.page.focus("#canvas")
    bench.keys("Escape", "ArrowRight", "x", "c", "ArrowRight", "Enter")
    assert bench.statements() == {"A [exposure]", "A -> B"}
    for key, edge, kind in ("r", "B -> A", "dag"), ("3", "B -- A", "pdag"), ("4", "B @-> A", "pag"):
        bench.keys(key)
        assert (edge in bench.statements(), graph_in(bench).kind) == (True, kind)
    bench.keys("1", "Control+z", "Control+z", "Control+z", "Control+z", "Escape", "ArrowRight", "ArrowRight", "Enter")
    bench.page.keyboard.type("Blood pressure\n")
    assert bench.page.input_value("#query") == 'P("Blood pressure" | do(A))'
    _, before = bench.centre("Blood pressure")
    bench.keys("Shift+ArrowDown")
    assert (verdict(bench), bench.centre("Blood pressure")[1] > before) == ("Identified", True)
    bench.keys("e", "Delete", "n", "Escape", "u")
    assert bench.statements() == {"A [exposure]", '"Blood pressure"', "X [latent]"}


def test_errors_are_underlined_and_a_broken_text_is_not_overwritten(bench):
    bench.pose(BACK_DOOR, query="P(Y | do(Q))")
    assert bench.text(".field:has(#query) mark") == "Q"
    bench.pose(BACK_DOOR, assume="binary(X)\n\nmonotone(W -> X)")
    assert bench.page.locator("mark").all_inner_texts() == ["W"]
    bench.pose(BACK_DOOR)
    bench.fill("graph", broken := '"𝛼" -> Y\n"𝛼" -> ; Y')
    assert (verdict(bench), bench.text(".field:has(#graph) mark").strip()) == ("No answer", ";")
    bench.press("Add node")
    assert bench.page.input_value("#graph") == broken
    # A cycle is drawn, so that it can be mended in the picture.
    bench.fill("graph", "X -> Y -> X" + MARKS)
    assert "cycle" in bench.text("#answer")
    assert bench.shown(".edge") == {"X -> Y", "Y -> X"}


def test_a_stale_answer_is_never_shown_as_current(bench):
    bench.pose(FRONT_DOOR)
    page, held = bench.page, []
    page.route("**/api/explain", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/explain"):
        page.fill("#query", "P(M | do(X))")
    assert page.get_attribute("#answer", "aria-busy") == page.get_attribute("#evidence", "aria-busy") == "true"
    assert page.is_disabled("#copy-latex")
    page.wait_for_function("() => getComputedStyle(document.querySelector('#answer .formula')).opacity < 0.5")
    # The next answer does not wait for the one that hangs.
    bench.fill("graph", "X -> M; X <-> M")
    held[0].continue_()
    assert verdict(bench) == "Not identifiable"


def test_a_step_shows_its_cut_graph_and_symbols_point_at_nodes(bench):
    bench.pose(FRONT_DOOR)
    bench.page.locator("#evidence button.item").nth(1).click()
    assert bench.shown(".cut") == {"M -> Y", "X <-> Y"}
    caption, canvas = (bench.page.locator(part).bounding_box() for part in ("#caption", "#canvas"))
    assert caption["y"] >= canvas["y"] + canvas["height"]
    assert [bench.shown(role) for role in (".first", ".second", ".given")] == [{"Y, outcome"}, {"M"}, {"X, exposure"}]
    bench.page.locator("#answer [data-nodes*=M]").first.hover()
    assert bench.shown(".lit") == {"M"}
    bench.page.mouse.click(*bench.centre("Y"))
    assert set(bench.page.locator("#answer .echo").all_text_contents()) == {"y"}
    bench.fill("query", "P(M | do(X))")
    assert not bench.shown(".cut")


def test_a_failure_shows_its_hedge_and_each_remedy_works(bench):
    bench.pose("Z -> X; " + BOW, query="ATE")
    assert bench.shown(".lit") == {"X, exposure", "Y, outcome", "X -> Y", "X <-> Y"}
    for words in "Measure", "Randomise", "compliers":
        bench.page.get_by_role("button", name=re.compile(f"^Apply: .*{words}")).first.click()
        bench.page.wait_for_selector("#answer .yes")
        bench.press("Undo")
        assert verdict(bench) == "Not identifiable"


def test_sets_and_paths_are_lit(bench):
    bench.pose(BACK_DOOR)
    bench.press("Sets and paths", "tab")
    bench.page.locator("#routes button", has_text="open back-door").click()
    assert bench.shown(".edge.lit") == {"Z -> X", "Z -> Y"}
    bench.page.locator("#sets button").first.click()
    bench.page.wait_for_selector("#routes :text('blocked back-door')")
    assert bench.shown(".given") == {"Z"}


def test_quantities_sources_and_missing_values(bench):
    bench.pose(BACK_DOOR)
    bench.page.select_option("#quantity", "CATE")
    bench.fill("given", "Z")
    assert "E[Y|X=1,z]" in re.sub(r"\s", "", bench.page.text_content("#answer .formula"))
    bench.pose(BACK_DOOR, data="P(X, Y)")
    assert verdict(bench) != "Identified"
    bench.fill("data", "P(X, Y)\nP(Y | do(X))")
    assert verdict(bench) == "Identified"
    bench.pose("X -> Y; X -> R_Y" + MARKS, missing="Y")
    assert bench.page.locator("#answer .formula [data-nodes*=R_Y]").count()


def test_a_class_shows_its_possible_values(bench):
    bench.pose("A -- X -- Y; A -- Y" + MARKS)
    assert bench.shown(".edge.lit") == {"A -- X", "X -- Y"}
    bench.page.get_by_role("button", name=re.compile("^Apply: If")).nth(1).click()
    bench.page.wait_for_selector("#answer .yes")
    assert graph_in(bench).kind == "pdag"


def test_an_edit_keeps_lags(bench):
    graph = "X -> Y [lag=1]; X <- X [lag=2]; Y -> X; Y <-> X [lag=1]"
    bench.pose(graph, query="P(X[t] | do(Y[t]))")
    bench.page.mouse.dblclick(*bench.centre("Y"))
    bench.page.keyboard.type("Price\n")
    bench.settle()
    assert graph_in(bench) == doalg.Graph(graph.replace("Y", "Price"))
    assert verdict(bench) != "No answer"
    bench.pose("X -> Y [lag=1]", query="ATE", outcome="Y[t]")
    bench.fill("treatment", "X[t-1]")
    bench.page.mouse.click(*bench.centre("X"))
    assert (verdict(bench), bench.page.locator("#answer .echo").count() > 0) == ("Identified", True)


def test_names_stay_text(bench):
    names = ["<b>x</b>", 'say "y" \\ <img src=icon.svg>', "__proto__", "it's"]
    bench.pose("Z -> X -> Y; Z -> Y; W -> Y" + MARKS)
    for old, name in zip("XYZW", names, strict=True):
        rename(bench, old, name)
    assert set(graph_in(bench).nodes) == set(names)
    assert names[0] in bench.text("#answer").replace("\xa0", " ")
    bench.page.locator("#evidence button.item").first.click()
    bench.press("Sets and paths", "tab")
    assert names[1] in bench.text("#routes")
    assert not bench.page.locator("main b, main img").count()


def rename(bench, old, name):
    bench.page.mouse.dblclick(*bench.centre(old))
    bench.page.keyboard.insert_text(name)
    bench.keys("Enter")


@pytest.mark.parametrize(
    ("old", "name", "field", "before", "after"),
    [
        ("X", "Dose", "query", "P(Y_{x'} | x, Y_X)", "P(Y_{dose'} | dose, Y_Dose)"),
        ("X", "Dose", "query", 'P(Y | do(X=X), Z="X", X.2, X_2)', 'P(Y | do(Dose=X), Z="X", X.2, X_2)'),
        ("Z", "Age", "claim", r"P(y) = \sum_z P(y \mid z) P(z)", r"P(y) = \sum_age P(y \mid age) P(age)"),
        ("E", "Rate", "query", "E[E[t] | do(t[t-1])]", "E[Rate[t] | do(t[t-1])]"),
        ("t", "Tax", "query", "P(E[t] | do(t[t-1]))", "P(E[t] | do(Tax[t-1]))"),
        ("PS", "Score", "query", "PS", "PS"),
        ("Z", "Age, years", "given", "X, Z\nZ", 'X, "Age, years"\nAge, years'),
        ("Z", "Was asked", "instrument", "Z=0", "Was asked=0"),
        ("Y", "Blood pressure", "missing", "Y", "Blood pressure=R_Y"),
        ("R_Y", "Seen", "missing", "Y", "Y=Seen"),
    ],
)
def test_a_new_name_replaces_the_node_and_nothing_else(bench, old, name, field, before, after):
    script = """async ([names, old, name, field, text]) => {
        const [{ renamedIn }, { NO_WORK }] = [await import("/renaming.js"), await import("/state.js")];
        const drawing = { nodes: names.map((name) => ({ name })), edges: [] };
        return renamedIn({ ...NO_WORK, drawing, [field]: text }, old, name)[field];
    }"""
    names = ["X", "Y", "Z", "X.2", "X_2", "R_Y", "E", "t", "PS"]
    assert bench.page.evaluate(script, [names, old, name, field, before]) == after


def test_an_edit_keeps_the_question_and_the_comments_and_tells_what_it_drops(bench):
    graph = '# X is a dose\nX -> Y -> "#1"  # trial\n# dropout\nX -> R_Y [beta=2]\n# end'
    bench.pose(graph, query="P(y | do(x))", missing="Y")
    rename(bench, "Y", "Blood pressure")
    assert "Undo brings" in bench.text("#notice")
    rename(bench, "X", "Dose")
    assert verdict(bench) == "Identified"
    assert bench.page.input_value("#graph").splitlines()[1:-1] == [
        "  # X is a dose",
        '  Dose -> "Blood pressure"  # trial',
        '  "Blood pressure" -> "#1"',
        "  # dropout",
        "  Dose -> R_Y",
        "  # end",
    ]


def test_an_ambiguous_file_is_read_as_the_user_chooses(bench):
    def choose(words):
        bench.page.locator("#notice button", has_text=words).click()

    drop(bench, "two.R", b'one <- dagitty("dag { A -> B }")\ntwo <- dagitty("dag { C -> D }")', "graph-zone")
    choose("two")
    bench.page.wait_for_selector("[data-node=C]")
    drop(bench, "amat.csv", b",A,B,C\nA,0,1,0\nB,1,0,1\nC,0,0,0", "graph-zone")
    choose("cpdag")
    choose("rows are the effects")
    bench.page.wait_for_selector("[data-node=A]")
    assert bench.statements() == {"A -- B", "C -> B"}


def test_a_draft_is_checked(bench):
    bench.pose(BACK_DOOR, claim=r"P(y \mid do(x)) = P(y \mid x)")
    bench.press("Check a draft", "tab")
    assert bench.text("#draft .verdict") == "Refuted"
    bench.fill("claim", r"P(y \mid do(x)) = \sum_z P(y \mid x, z) P(z)")
    assert bench.text("#draft .verdict") == "Proved"


def test_graphs_come_from_files_the_clipboard_and_the_gallery(bench):
    drop(bench, "edges.csv", "from;to\r\nÂge;Dose\r\n".encode("utf-16"), "graph-zone")
    bench.page.wait_for_selector("[data-node=Âge]")
    drop(bench, "broken.dot", b"digraph { a -> }", "graph-zone")
    bench.page.wait_for_selector("#notice :text('line 1')")
    assert graph_in(bench) == doalg.Graph("Âge -> Dose")
    bench.page.evaluate("navigator.clipboard.writeText('flowchart LR\\n Rain --> Mud')")
    bench.page.focus("#canvas")
    bench.keys("ControlOrMeta+v")
    bench.page.wait_for_selector("[data-node=Mud]")
    bench.press("Gallery")
    bench.page.get_by_role("button", name="napkin").click()
    bench.page.wait_for_selector("#scene [data-node=W]")
    assert set(graph_in(bench).bidirected) == set(doalg.gallery("napkin").bidirected)


def test_work_survives_a_reload_and_travels_in_a_link(bench):
    bench.pose(BACK_DOOR + " # mine", query="ATT", assume="binary(X)")
    bench.drag(bench.centre("Z"), (800, 560))

    def state():
        texts = [bench.page.input_value(f"#{field}") for field in ("graph", "query", "assume")]
        return texts, sorted("XYZ", key=bench.centre), bench.text("#answer")

    before, link = state(), copied(bench, "copy-link")
    assert before[1][-1] == "Z"
    bench.page.reload()
    bench.settle()
    assert state() == before
    bench.press("New")
    bench.page.goto("about:blank")
    bench.page.goto(link)
    bench.settle()
    assert state() == before


def test_exports(bench, capsys):
    bench.pose(BOW, data="P(Y | do(X))")
    answer = doalg.identify(BOW, data="P(Y | do(X))")
    assert copied(bench, "copy-latex") == answer.latex()
    assert r"\begin{tikzpicture}" in copied(bench, "copy-tikz")
    exec(copied(bench, "copy-python"), {})
    assert capsys.readouterr().out == f"{answer}\n"
    saved = []
    for label in "picture (SVG)", "report (HTML)", "graph (DAGitty)":
        bench.press("Export")
        with bench.page.expect_download() as download:
            bench.press(f"Download the {label}")
        saved.append(Path(download.value.path()).read_text("utf-8"))
    assert [title.text for title in ET.fromstring(saved[0]).findall(".//{*}title")] == ["X", "Y"]
    assert "Derivation" in saved[1]
    assert (doalg.Graph(saved[2]).bidirected, saved[2].count("pos=")) == (doalg.Graph(BOW).bidirected, 2)


def test_a_hub_of_long_names_can_be_read_in_the_picture_and_the_text(bench):
    names = [f"systolic_blood_pressure_{i}" for i in range(17)]
    bench.pose(
        "\n".join(
            [
                "X -> Y # the treatment's effect, which is to be estimated",
                *(f"{name} -> {end}" for name in names for end in ("X", "Y")),
            ]
        )
    )
    # A label of two lines is 42 pixels high, in letters of 14.
    assert bench.box(names[0])["height"] > 0.75 * 42
    assert bench.page.evaluate(
        "() => ['source', 'graph'].map((id) => document.getElementById(id))"
        ".every((each) => each.scrollWidth <= each.clientWidth)"
    )


def test_a_table_gives_the_estimate_its_plot_and_tests(bench):
    bench.pose("Z -> X -> Y" + MARKS, query="ATE")
    rows = {(0, 0, 0): 90, (0, 0, 1): 10, (0, 1, 1): 10, (0, 1, 0): 10, (1, 0, 1): 20, (1, 1, 1): 100}
    table = "Z,X,Y\n" + "".join("{},{},{}\n".format(*row) * count for row, count in rows.items())
    drop(bench, "trial.csv", table.encode(), "table-zone")
    bench.page.wait_for_function("() => document.querySelector('#plots img')?.naturalWidth")
    bench.settle()
    assert float(bench.text("#estimate .figure").split()[0].removesuffix("95%")) == pytest.approx(2 / 3, abs=1e-3)
    assert bench.text("#tests .verdict") == "The data refute the graph"
    # Turning a tablet sets the formula again, and leaves the estimate.
    figure = bench.page.query_selector("#estimate .figure")
    with bench.page.expect_response("**/api/explain"):
        bench.page.set_viewport_size({"width": 1600, "height": 768})
    bench.page.set_viewport_size({"width": 1366, "height": 768})
    bench.settle()
    assert figure.is_visible()
    bench.press("Remove")
    assert not bench.text("#estimate")


def test_every_control_has_a_name_and_a_tablet_needs_no_sideways_scroll(bench):
    bench.pose(FRONT_DOOR)
    unnamed = """() => [...document.querySelectorAll("button, input, select, textarea")]
        .filter((each) => !(each.ariaLabel || each.labels.length || (each.matches("button") && each.textContent)))
        .map((each) => each.outerHTML)"""
    assert bench.page.evaluate(unnamed) == []
    bench.page.set_viewport_size({"width": 768, "height": 1024})
    assert bench.page.evaluate("document.documentElement.scrollWidth") <= 768
    assert bench.page.locator("#canvas").bounding_box()["width"] == 768
    bench.page.set_viewport_size({"width": 1366, "height": 768})
