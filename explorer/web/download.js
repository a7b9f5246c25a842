// Files that the page hands to the reader.

import { h } from "./dom.js";

/**
 * @param {string} name
 * @param {string} content
 * @param {string} type
 */
export function download(name, content, type) {
  const url = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10000);
}

/** @param {string} title */
export const fileName = (title) =>
  title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 60);

/**
 * @param {unknown} value
 * @returns {unknown}
 */
function csvCell(value) {
  if (Array.isArray(value)) return csvCell(value.join(" "));
  if (typeof value !== "string") return value ?? "";
  // A leading apostrophe stops a spreadsheet from running the text as a formula.
  const guarded = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return `"${guarded.replaceAll('"', '""')}"`;
}

/**
 * @param {string} title
 * @param {Record<string, unknown>[]} records
 */
export function downloadCsv(title, records) {
  const columns = [...new Set(records.flatMap(Object.keys))];
  const lines = [columns, ...records.map((record) => columns.map((column) => record[column]))];
  download(
    `${fileName(title)}.csv`,
    "\ufeff" + lines.map((line) => line.map(csvCell).join(",") + "\r\n").join(""),
    "text/csv",
  );
}
