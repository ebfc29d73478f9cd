// Starts the page. Each of these modules attaches itself to its part of it.

import "./plots.js";
import "./rate.js";
import "./stage.js";
import "./controls.js";
import "./status.js";
import { store } from "./store.js";
import { poll } from "./sync.js";

poll();
addEventListener("beforeunload", (event) => store.unanswered && event.preventDefault());
