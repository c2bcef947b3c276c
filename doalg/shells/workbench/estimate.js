/** From a table to the estimate, its plots, and tests of the graph. */

import { answer } from "./answer.js";
import { ask } from "./api.js";
import { byId, html, onClick } from "./dom.js";
import { live, refused, remark, verdict } from "./live.js";
import { buttonsFor } from "./notice.js";
import { item, listed } from "./pointing.js";
import { problem, setting } from "./question.js";
import { Cell, watch, work } from "./state.js";
import { tab } from "./tabs.js";

/** @typedef {{file: string, base64: string}} Upload */
/** @typedef {{at: Record<string, string | number>, estimate: number, interval: number[] | null}} Row */
/** @typedef {{first: string, second: string, given: string[], test: string, p_value: number | null, adjusted: number | null}} Check */

const [DELAY, MOST_ROWS, MOST_CHECKS] = [250, 40, 12];
const INVITATION =
  "Drop a table here: CSV, Excel, Stata, SPSS, R or Parquet. With several data sources, one for each, in their order.";
// `version` stands for the bytes where inputs are compared.
const tables = new Cell({ version: 0, files: /** @type {Upload[]} */ ([]) });
const options = new Cell(/** @type {Record<string, string | boolean>} */ ({}));
// The plots follow the number, which need not wait for them.
const estimated = new Cell(false);

/** @param {Upload[]} files */
export function useTables(files) {
  tables.set({ version: tables.value.version + 1, files });
  tab.set("table");
}

/** The fields that bring the tables into a report. */
export function tablesForReport() {
  const { sensitivity: _, ...others } = options.value;
  return tables.value.files.length ? { table: tables.value.files, ...others } : {};
}

const isWanted = () => tab.value === "table" && tables.value.files.length > 0;
/** @param {number} value */
const figure = (value) => String(Number(value.toPrecision(4))).replace(/^-/, "−");
/** @param {Row} row */
const interval = (row) => row.interval?.map(figure).join(" to ") ?? "";
/** As images, plots can run no script. @param {string} page */
const plotsIn = (page) =>
  [...new DOMParser().parseFromString(page, "text/html").images].map(({ alt, src }) =>
    html("img", { class: "plot", alt, src }),
  );

/** @param {Row[]} rows @param {number} confidence */
function numbers(rows, confidence) {
  const level = `${figure(100 * confidence)}% interval`;
  const [only] = rows;
  if (only && !Object.keys(only.at).length) {
    return [
      html(
        "p",
        { class: "figure" },
        figure(only.estimate),
        only.interval && html("small", {}, `${level} ${interval(only)}`),
      ),
    ];
  }
  /** @param {string} tag @param {string[]} cells */
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const lines = rows
    .slice(0, MOST_ROWS)
    .map((row) => line("td", [...Object.values(row.at).map(String), figure(row.estimate), interval(row)]));
  return [
    only && html("table", {}, line("th", [...Object.keys(only.at), "Estimate", level]), ...lines),
    rows.length > MOST_ROWS && remark(`There are ${rows.length - MOST_ROWS} more, which doalg estimate gives.`),
  ];
}

/** @param {any} found */
function showEstimate(found) {
  estimated.set(found.status === "estimated");
  if (found.status !== "estimated") return [verdict("No estimate", "no"), html("p", {}, found.reason)];
  /** @param {{orientations: string[][], rows: Row[]}} part */
  const possibility = ({ orientations, rows }) => [
    html("p", {}, `If ${orientations.map((pair) => pair.join(" → ")).join(", ")}:`),
    ...numbers(rows, found.confidence),
  ];
  return [
    html("h3", {}, `Estimate of ${found.query}`),
    ...(found.possibilities?.flatMap(possibility) ?? numbers(found.rows, found.confidence)),
    html("p", {}, `Method: ${found.method}, on ${found.observations.toLocaleString("en")} observations.`),
    found.sensitivity &&
      html(
        "p",
        {},
        `E-value ${figure(found.sensitivity.e_value)}; robustness value ${figure(100 * found.sensitivity.robustness_value)}%.`,
      ),
    ...found.assumptions.map((/** @type {string} */ words) => remark(`Assumes: ${words}`)),
    ...found.notes.map(remark),
    html("details", {}, html("summary", {}, "In full, with diagnostics"), html("pre", { tabindex: 0 }, found.output)),
  ];
}

/** @param {Check} check @param {number} alpha */
function checkOf({ first, second, given, test, p_value, adjusted }, alpha) {
  const claim = `${first} ⊥ ${second}${given.length ? ` | ${listed(given)}` : ""}`;
  const p = adjusted ?? p_value;
  const result =
    p === null ? "The data hold no comparison to make." : `${test}, adjusted p = ${Number(p.toPrecision(2))}`;
  const tag = p !== null && p <= alpha && html("span", { class: "tag warn" }, "fails");
  return item(
    { first: [first], second: [second], given },
    `The graph implies ${claim}.`,
    tag,
    claim,
    html("span", { class: "why" }, result),
  );
}

/** @param {{status: string, alpha: number, checks: Check[], notes: string[]}} result */
function showTests({ status, alpha, checks, notes }) {
  return [
    html("h3", {}, "Tests of the graph"),
    status === "refuted" && verdict("The data refute the graph", "no"),
    status === "not refuted" && verdict("The data do not refute the graph", "yes"),
    status === "untested" && verdict("The graph is untested", "open"),
    checks.length > MOST_CHECKS && remark(`These are the ${MOST_CHECKS} smallest p-values of ${checks.length} tests.`),
    ...checks.slice(0, MOST_CHECKS).map((check) => checkOf(check, alpha)),
    ...notes.map(remark),
  ];
}

/** `book.xlsx#Trial` names a sheet. @param {import("./api.js").OtherReading} sheet */
const useSheet = ({ value }) =>
  useTables(tables.value.files.map((each) => (value.startsWith(`${each.file}#`) ? { ...each, file: value } : each)));

/** @param {import("./api.js").Refusal} refusal */
const failure = (refusal) =>
  refusal.alternatives.length
    ? [
        html("p", {}, "The file has several tables that fit. Which do you mean?"),
        buttonsFor(refusal.alternatives, useSheet),
      ]
    : [refused(refusal)];

function question() {
  const found = isWanted() ? answer.value : null;
  return found && { request: { query: found.query, ...problem(), ...options.value }, version: tables.value.version };
}

function startControls() {
  const inputs = [...byId("table-options").querySelectorAll("input")];
  byId("table-options").addEventListener("change", () => {
    const values = inputs.map((input) => [input.name, input.type === "checkbox" ? input.checked : input.value.trim()]);
    options.set(Object.fromEntries(values.filter(([, value]) => value)));
  });
  onClick("drop-table", () => useTables([]));
  watch([tables], () => {
    const names = tables.value.files.map(({ file }) => file);
    byId("table-names").textContent = names.join(", ") || INVITATION;
    byId("drop-table").hidden = byId("table-options").hidden = !names.length;
  });
}

export function startEstimate() {
  startControls();
  live("estimate", {
    cells: [answer, tab, tables, options],
    input: question,
    outdate: () => estimated.set(false),
    load: ({ request }, signal) => ask("estimate", { ...request, table: tables.value.files, to: "text" }, signal),
    show: showEstimate,
    fail: (refusal) => [verdict("No estimate", "fault"), ...failure(refusal)],
    delay: DELAY,
  });
  live("plots", {
    cells: [estimated],
    input: () => estimated.value || null,
    load: (_, signal) => ask("estimate", { ...question()?.request, table: tables.value.files, to: "html" }, signal),
    show: ({ output }) => plotsIn(output),
  });
  live("tests", {
    cells: [work, tab, tables, options],
    input() {
      const [{ graph, missing, data }, { counts, categorical, drop_missing }] = [setting(), options.value];
      const request = { graph, missing, counts, categorical, drop_missing };
      return isWanted() && graph
        ? { request, version: tables.value.version, isPlain: !data && !options.value.weights && !options.value.cluster }
        : null;
    },
    load: async ({ request, isPlain }, signal) =>
      isPlain && ask("falsify", { ...request, table: tables.value.files }, signal),
    show: (result) =>
      result
        ? showTests(result)
        : [remark("The graph is tested only against an observational table with no weights or clusters.")],
    fail: (refusal) => [html("h3", {}, "Tests of the graph"), ...failure(refusal)],
    delay: DELAY,
  });
}
