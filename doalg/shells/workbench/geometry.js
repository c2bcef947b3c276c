/** The sizes of nodes, and the courses of edges. */

/** @typedef {import("./drawing.js").Point} Point */
/** @typedef {Point & {width: number, height: number, lines: string[], symbol: boolean}} Box */
/** A cubic Bézier curve. @typedef {[Point, Point, Point, Point]} Course */

export const LINE = 16;
const DIAMETER = 40;
const LINE_WIDTH = 124;
const [FEW, ROOMY, GAP] = [9, 2.3, 26];
// From a quarter to four times. Positions of the graph's own get those from a half to twice.
const STRETCHES = Array.from({ length: 25 }, (_, step) => 2 ** (step / 6 - 2));
// A graph is turned only if its labels then grow by this factor.
const TURNING = 1.15;
const LONGEST = 120;
// Past this many pairs of a node and an edge, going round the nodes would make a drag stutter.
const MOST_PAIRS = 20_000;
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = `14px ${getComputedStyle(document.documentElement).getPropertyValue("--sans")}`;
/** @param {string} text */
const widthOf = (text) => ruler.measureText(text).width;

/** @param {string} name */
function wrapped(name) {
  const text = name.length > LONGEST ? `${name.slice(0, LONGEST)}…` : name;
  const widest = Math.max(LINE_WIDTH, widthOf(text) / 2.6);
  const lines = [];
  let line = "";
  for (const word of text.split(/(?<=[ _-])/)) {
    if (line && widthOf(line + word.trimEnd()) > widest) {
      lines.push(line.trimEnd());
      line = "";
    }
    line += word;
  }
  return [...lines, line];
}

/** A letter, perhaps with digits, stands in a circle, and words in a rectangle. @param {import("./drawing.js").Vertex} node @returns {Box} */
export function boxOf({ name, x, y }) {
  if (/^\p{L}\d{0,2}$/u.test(name)) return { x, y, width: DIAMETER, height: DIAMETER, lines: [name], symbol: true };
  const lines = wrapped(name);
  const width = Math.max(DIAMETER, ...lines.map((line) => widthOf(line) + 16));
  return { x, y, width, height: Math.max(32, lines.length * LINE + 10), lines, symbol: false };
}

/** @param {Box} box @param {Point} point @param {number} margin */
export function covers(box, point, margin) {
  const [across, down] = [Math.abs(point.x - box.x), Math.abs(point.y - box.y)];
  if (across > box.width / 2 + margin || down > box.height / 2 + margin) return false;
  return !box.symbol || Math.hypot(across, down) < box.width / 2 + margin;
}

/** @param {Point} a @param {Point} b @param {number} t */
const between = (a, b, t) => ({ x: a.x + (b.x - a.x) * t, y: a.y + (b.y - a.y) * t });

/** De Casteljau's construction, with a parameter for each of its rounds. @param {Course} course @param {number} t */
export function pointOn([a, b, c, d], t, u = t, v = t) {
  const middle = between(b, c, t);
  return between(between(between(a, b, t), middle, u), between(middle, between(c, d, t), u), v);
}

/** The part of a course between the outlines of its two nodes. @param {Course} course @param {Box} from @param {Box} to @returns {Course} */
function clipped(course, from, to) {
  /** @param {Box} box @param {number} end */
  const leaving = (box, end) => {
    let [inside, outside] = [end, 1 - end];
    if (from === to) outside = 0.5;
    for (let round = 0; round < 12; round++) {
      const t = (inside + outside) / 2;
      if (covers(box, pointOn(course, t), 3)) inside = t;
      else outside = t;
    }
    return outside;
  };
  const [s, t] = [leaving(from, 0), leaving(to, 1)];
  return [pointOn(course, s), pointOn(course, s, s, t), pointOn(course, s, t, t), pointOn(course, t)];
}

/** @param {Point} from @param {Point} to @param {number} bend How far the controls lie to one side. @returns {Course} */
function bent(from, to, bend) {
  const scale = bend / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  /** @param {number} t */
  const control = (t) => {
    const { x, y } = between(from, to, t);
    return { x: x + (to.y - from.y) * scale, y: y - (to.x - from.x) * scale };
  };
  return [from, control(0.28), control(0.72), to];
}

/** @param {Box} box @param {number} nth @returns {Course} */
function loop(box, nth) {
  const [across, y] = [48 + 22 * nth, box.y - box.height / 2 - 52 - 30 * nth];
  return [box, { x: box.x - across, y }, { x: box.x + across, y }, box];
}

/**
 * Each edge takes the slightest bend that clears the other nodes, and the other edges between its two.
 * @param {import("./drawing.js").Edge[]} edges @param {Map<string, Box>} boxes
 */
export function routed(edges, boxes) {
  const obstacles = boxes.size * edges.length > MOST_PAIRS ? [] : [...boxes.values()];
  /** @type {Map<string, Point[]>} */
  const middles = new Map();
  const straightFirst = edges.toSorted((a, b) => Number(a.sign === "<->") - Number(b.sign === "<->") || a.lag - b.lag);
  return straightFirst.flatMap((edge) => {
    const [from, to] = [boxes.get(edge.first), boxes.get(edge.second)];
    if (!from || !to) return [];
    const pair = JSON.stringify([edge.first, edge.second].sort());
    const taken = middles.get(pair) ?? [];
    /** @param {Course} course */
    const clashes = (course) => {
      const points = Array.from({ length: 23 }, (_, i) => pointOn(course, (i + 1) / 24));
      const hit = obstacles.filter(
        (box) => box !== from && box !== to && points.some((point) => covers(box, point, 7)),
      );
      const middle = pointOn(course, 0.5);
      return hit.length + 9 * taken.filter(({ x, y }) => Math.hypot(x - middle.x, y - middle.y) < 18).length;
    };
    const up = to.x >= from.x ? 1 : -1;
    const arc = edge.sign === "<->" ? Math.min(90, 24 + Math.hypot(to.x - from.x, to.y - from.y) / 5) : 0;
    const bends = [0, 28, 56, 90, 130].flatMap((more) => [up * (arc + more), -up * (arc + more)]);
    let [best, fewest] = [loop(from, taken.length), Number.POSITIVE_INFINITY];
    for (const bend of from === to ? [] : bends) {
      const course = bent(from, to, bend);
      const count = clashes(course);
      if (count < fewest) [best, fewest] = [course, count];
      if (!count) break;
    }
    middles.set(pair, [...taken, pointOn(best, 0.5)]);
    return { edge, course: clipped(best, from, to) };
  });
}

/** The nearest spot to `wish` that is well clear of the nodes. @param {import("./drawing.js").Vertex[]} nodes @param {Point} wish */
export function freeSpot(nodes, wish) {
  const boxes = nodes.map(boxOf);
  for (let step = 0; ; step++) {
    const [radius, angle] = [24 * Math.sqrt(step), 2.4 * step];
    const spot = { x: wish.x + radius * Math.cos(angle), y: wish.y + radius * Math.sin(angle) };
    if (!boxes.some((box) => covers(box, spot, 70))) return spot;
  }
}

/** @template {Point} T @param {T[]} points @param {number} across @param {number} down */
const scaled = (points, across, down) => points.map((point) => ({ ...point, x: point.x * across, y: point.y * down }));

/** The least scale at which the labels stay apart. @param {Box[]} boxes */
function tightest(boxes) {
  /** @param {Box} a @param {Box} b */
  const needed = (a, b) =>
    Math.min(
      ((a.width + b.width) / 2 + GAP) / Math.abs(a.x - b.x),
      ((a.height + b.height) / 2 + GAP) / Math.abs(a.y - b.y),
    );
  return boxes.reduce((most, a, i) => Math.max(most, ...boxes.slice(i + 1).map((b) => needed(a, b))), 0);
}

/**
 * The height of the smallest view of this `aspect` that holds the boxes, and a little more if they leave it empty.
 * @param {Box[]} boxes @param {number} aspect
 */
function room(boxes, aspect) {
  /** @param {"x" | "y"} axis @param {"width" | "height"} side */
  const extent = (axis, side) =>
    Math.max(...boxes.map((box) => box[axis] + box[side] / 2)) -
    Math.min(...boxes.map((box) => box[axis] - box[side] / 2));
  const [across, down] = [extent("x", "width") / aspect, extent("y", "height")];
  return Math.max(across, down) + 0.03 * Math.abs(across - down);
}

/**
 * From doalg's points to pixels. A large graph is stretched, or even turned if its places are not its `own`, so that
 * its labels are as large as they can be when all of it is in a view of this `aspect`.
 * @param {import("./drawing.js").Vertex[]} nodes @param {number} aspect @param {boolean} own
 */
export function spread(nodes, aspect, own) {
  let [best, least] = [scaled(nodes, ROOMY, ROOMY), Number.POSITIVE_INFINITY];
  if (nodes.length <= FEW) return best;
  const turned = nodes.map((node) => ({ ...node, x: node.y, y: node.x }));
  for (const points of own ? [nodes] : [nodes, turned]) {
    const boxes = points.map(boxOf);
    for (const stretch of own ? STRETCHES.slice(6, -6) : STRETCHES) {
      const [across, down] = [Math.max(1, stretch), Math.max(1, 1 / stretch)];
      const scale = Math.min(ROOMY, tightest(scaled(boxes, across, down)));
      const cost = (points === turned ? TURNING : 1) * room(scaled(boxes, across * scale, down * scale), aspect);
      if (cost < least) [best, least] = [scaled(points, across * scale, down * scale), cost];
    }
  }
  return best;
}
