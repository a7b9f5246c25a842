// Light or dark: what the URL asks for, else what the reader last chose, else what the system prefers.

import { redrawCharts } from "./charts.js";
import { button } from "./dom.js";

const KEY = "jspaceTheme";

/** @param {boolean} dark */
function show(dark) {
  document.body.classList.toggle("dark", dark);
  redrawCharts();
}

export function restoreTheme() {
  let chosen = new URLSearchParams(location.search).get("__theme");
  try {
    chosen ??= localStorage.getItem(KEY);
  } catch {
    // A browser may deny a page its storage.
  }
  show(chosen === "dark" || (chosen !== "light" && matchMedia("(prefers-color-scheme: dark)").matches));
}

function switchTheme() {
  const [url, chosen] = [new URL(location.href), document.body.classList.contains("dark") ? "light" : "dark"];
  show(chosen === "dark");
  url.searchParams.set("__theme", chosen);
  if (location.search.includes("__theme=")) history.replaceState(null, "", url);
  localStorage.setItem(KEY, chosen);
}

export const themeSwitch = () =>
  button("◐", switchTheme, { class: "j-button j-quiet j-theme", "aria-label": "Switch between light and dark" });
