// The table of segments: sorting it, saving it, and following its links into the tree.
import { byId, make, onClick } from "./dom.js";

function sortBy(heading, body) {
  const last = heading.ariaSort ?? (heading.matches(".node, .rule") ? "descending" : "ascending");
  const sign = last === "descending" ? 1 : -1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const [x, y] = [a, b].map((cell) => cell.dataset.value);
    if (x && y) return sign * (x - y);
    const emptyLast = !a.textContent - !b.textContent;
    return emptyLast || sign * (!x - !y || a.textContent.localeCompare(b.textContent, "en"));
  };
  body.append(...[...body.rows].sort(order));
}

function download(csv, body) {
  const lines = [csv[0], ...[...body.rows].map((row) => csv[Number(row.dataset.line) + 1])];
  // The mark at the start tells a spreadsheet that this is UTF-8.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  const link = { href: URL.createObjectURL(file), download: "segments.csv" };
  Object.assign(make("a", ""), link).click();
}

export function setUpSegments({ csv }, picture) {
  const { tHead, tBodies } = byId("segment-table");
  for (const heading of tHead.rows[0].cells) {
    heading.append(Object.assign(make("button", "", ...heading.childNodes), { type: "button" }));
    heading.addEventListener("click", () => sortBy(heading, tBodies[0]));
  }
  onClick("download", () => download(csv, tBodies[0]));
  tBodies[0].addEventListener("click", (event) => {
    if (!event.target.dataset.node) return;
    event.preventDefault();
    history.pushState(null, ""); // so that Back returns to the table
    picture.lit = new Set();
    picture.reveal([Number(event.target.dataset.node)]);
    picture.select(Number(event.target.dataset.node));
    picture.show();
    byId("viewport").scrollIntoView();
    byId("panel").scrollIntoView({ block: "nearest" });
  });
}
