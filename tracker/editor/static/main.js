// Starts the page. Each of these modules attaches itself to its part of it.

import "./calibrating.js";
import "./controls.js";
import "./exporting.js";
import "./plot.js";
import "./stage.js";
import "./status.js";
import "./strip.js";
import { store } from "./store.js";
import { poll } from "./sync.js";

poll();
addEventListener("beforeunload", (event) => (store.unanswered || store.typing) && event.preventDefault());
