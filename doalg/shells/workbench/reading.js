/** From graph text or a file to the drawing. doalg reads it and lays it out. */

import { ask, Lane, Refusal } from "./api.js";
import { aspect, fit } from "./camera.js";
import { byId } from "./dom.js";
import { BLANK, graphText } from "./drawing.js";
import { freeSpot, spread } from "./geometry.js";
import { attempt, buttonsFor, notify, offer } from "./notice.js";
import { commented, hasAttributes } from "./rewriting.js";
import { amend, edit, isDrawn, NO_WORK, selection, watch, work } from "./state.js";

/** @typedef {import("./drawing.js").Drawing} Drawing */
/** @typedef {import("./api.js").OtherReading} OtherReading */

/** @param {unknown} graph @param {object} options More fields of the request. @param {AbortSignal} [signal] */
export async function laidOut(graph, options = {}, signal = undefined) {
  const shape = aspect();
  /** @type {Drawing & {positions: object, alternatives: OtherReading[]}} */
  const { kind, nodes, edges, positions, alternatives } = await ask("layout", { graph, shape, ...options }, signal);
  const isOwn = !("tidy" in options) && Object.keys(positions).length > 0;
  return {
    drawing: { kind, edges, nodes: spread(nodes, shape, isOwn) },
    positions: JSON.stringify(positions),
    alternatives,
  };
}

/** The nodes stay where they were, and a new one goes near its neighbours. Null if most are new. @param {Drawing} fresh */
function inPlace(fresh) {
  const places = new Map(work.value.drawing.nodes.map(({ name, x, y }) => [name, { x, y }]));
  const nodes = fresh.nodes
    .filter(({ name }) => places.has(name))
    .map((node) => ({ ...node, ...places.get(node.name) }));
  if (!nodes.length || 2 * nodes.length < fresh.nodes.length) return null;
  for (const node of fresh.nodes.filter(({ name }) => !places.has(name))) {
    const ends = fresh.edges.map((edge) => [edge.first, edge.second]).filter((pair) => pair.includes(node.name));
    const neighbours = nodes.filter(({ name }) => ends.flat().includes(name));
    const near = neighbours.length ? neighbours : nodes;
    /** @param {"x" | "y"} axis */
    const mean = (axis) => near.reduce((sum, other) => sum + other[axis], 0) / near.length;
    nodes.push({ ...node, ...freeSpot(nodes, { x: mean("x"), y: mean("y") - 60 }) });
  }
  return { ...fresh, nodes };
}

/** The fields of the work for a drawing that was edited. @param {Drawing} drawing @param {string} before The text that it replaces. */
export function drawn(drawing, before) {
  if (hasAttributes(before))
    notify(
      "The text was written anew with only its nodes, edges, marks, lags and # comments. Undo brings the rest back.",
      true,
    );
  const graph = commented(graphText(drawing), before);
  return { graph, drawn: graph, drawing, arranged: true, positions: "{}" };
}

/** Starts a new problem, as one step of the history. @param {unknown} source Text in any format, or a file. */
export async function openGraph(source, settings = {}) {
  /** @param {string} words @param {OtherReading[]} alternatives */
  const askWhich = (words, alternatives) =>
    offer(
      words,
      buttonsFor(alternatives, ({ field, value }) => attempt(() => openGraph(source, { ...settings, [field]: value }))),
    );
  const read = await laidOut(source, settings).catch((refusal) => {
    if (!refusal.alternatives?.length) throw refusal;
    askWhich("This can be read in more than one way. Which do you mean?", refusal.alternatives);
  });
  if (!read) return;
  const { drawing, positions, alternatives } = read;
  if (!drawing.nodes.length) throw new Refusal("That holds no nodes. Check that it is the file you meant.");
  selection.set({});
  edit({ ...NO_WORK, ...drawn(drawing, ""), arranged: positions !== "{}" });
  fit();
  if (alternatives.length)
    askWhich("The rows were read as the causes. If the arrows point the wrong way, choose:", alternatives);
}

/** The fields of the work for another version of the same graph. @param {string} text */
export async function revised(text) {
  const { drawing } = await laidOut(text);
  return drawn(inPlace(drawing) ?? drawing, work.value.graph);
}

export async function tidy() {
  const { graph } = work.value;
  const { drawing } = await laidOut(graph, { tidy: true });
  if (graph !== work.value.graph) return;
  edit({ drawing, drawn: graph, arranged: true });
  fit();
}

export function startReading() {
  const [canvas, lane] = [byId("canvas"), new Lane()];
  /** @type {string | null} */
  let asked = null;

  /** @param {Awaited<ReturnType<typeof laidOut>> | Refusal} read */
  function receive(read) {
    canvas.ariaBusy = "false";
    if (read instanceof Refusal) {
      canvas.classList.add("behind");
      byId("hint").textContent = `The picture cannot follow the text. ${read.message.split("\n").at(-1)}`;
      return;
    }
    const { arranged, positions, graph, drawing } = work.value;
    const kept = arranged && (positions ?? read.positions) === read.positions ? inPlace(read.drawing) : null;
    const hasGrown = !drawing.edges.length || read.drawing.nodes.length > drawing.nodes.length;
    amend({ drawing: kept ?? read.drawing, drawn: graph, arranged: Boolean(kept), positions: read.positions });
    if (!kept || hasGrown) fit();
  }

  watch([work], () => {
    const { graph } = work.value;
    if (isDrawn()) {
      asked = null;
      lane.clear();
      canvas.ariaBusy = "false";
      canvas.classList.remove("behind");
    } else if (!graph.trim()) {
      amend({ drawing: BLANK, drawn: graph, arranged: false });
    } else if (graph !== asked) {
      asked = graph;
      canvas.ariaBusy = "true";
      lane.run((signal) => laidOut(graph, {}, signal), receive);
    }
  });
}
