// Brings the page to life. Without this script, it still shows its text, tables and tree.
import { byId, onClick } from "./dom.js";
import { setUpForm } from "./form.js";
import { showPanel } from "./panel.js";
import { LEAST_LEGIBLE, Picture } from "./picture.js";
import { setUpSearch } from "./search.js";
import { setUpSegments } from "./segments.js";

const data = JSON.parse(byId("data").textContent);
const picture = new Picture(byId("picture"), data, (node) => showPanel(node, data.headings));

document.body.classList.add("scripted");
// A tree that asks nothing has nothing to type in, and a lone root nothing to unfold.
if (data.columns.length) setUpForm(data, picture);
else byId("row").hidden = true;
document.querySelector(".toolbar").hidden = data.nodes.length === 1;
setUpSearch(data, picture);
setUpSegments(data, picture);
picture.draw();
picture.fit(LEAST_LEGIBLE);

onClick("unfold", () => picture.foldBelow(Number.POSITIVE_INFINITY));
onClick("fold", () => picture.foldBelow(1));
onClick("zoom-in", () => picture.setZoom(picture.zoom * 1.25));
onClick("zoom-out", () => picture.setZoom(picture.zoom / 1.25));
onClick("zoom-fit", () => picture.fit());
