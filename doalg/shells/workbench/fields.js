/** The text areas of the problem, and the underline of an error in one. */

import { find, html } from "./dom.js";
import { edit, endRun, FIELDS, watch, work } from "./state.js";

/** @typedef {import("./state.js").Field} Field */

const fields = new Map(
  FIELDS.map((id) => [
    id,
    { area: find(id, HTMLTextAreaElement), mirror: html("div", { class: "mirror", "aria-hidden": "true" }) },
  ]),
);

/** Without a place, it takes the underline away. @param {Field} id @param {import("./api.js").Place} [place] */
export function underline(id, place) {
  const field = fields.get(id);
  if (!field) return;
  const { area, mirror } = field;
  area.ariaInvalid = String(Boolean(place));
  // doalg counts code points. The last space gives an error at the end of a line something to underline.
  const lines = area.value.split("\n").map((line) => [...line, " "]);
  const first = Math.min(place?.line ?? 0, lines.length) - 1;
  let [start, left] = [Math.min(place?.column ?? 1, lines[first]?.length ?? 1) - 1, first < 0 ? 0 : place?.length || 1];
  const blocks = document.createDocumentFragment();
  for (const [number, letters] of lines.entries()) {
    const marked = number < first ? [] : letters.slice(start, start + left);
    const [before, after] = [letters.slice(0, start), letters.slice(start + marked.length)];
    const mark = marked.length > 0 && html("mark", {}, marked.join(""));
    blocks.append(html("div", {}, before.join(""), mark, after.join("")));
    if (mark) [start, left] = [0, left - marked.length];
  }
  mirror.replaceChildren(blocks);
  if (place?.line) area.closest("details")?.setAttribute("open", "");
}

export function startFields() {
  for (const [id, { area, mirror }] of fields) {
    area.before(mirror);
    area.addEventListener("input", () => edit({ [id]: area.value }, `type ${id}`));
    area.addEventListener("blur", endRun);
    area.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      endRun();
      if (area.parentElement?.matches(".line")) event.preventDefault();
    });
    /** @type {string | undefined} */
    let shown;
    watch([work], () => {
      if (shown === work.value[id]) return;
      shown = work.value[id];
      if (area.value !== shown) area.value = shown;
      underline(id);
    });
  }
}
