// What the Live page keeps through a reload. Only this browser tab can read it.

import { VERSION } from "./loading.js";

/** @type {(readout: Py.Readout | undefined, typed: string) => void} */
export function keepForReload(readout, typed) {
  try {
    sessionStorage.setItem("jspacePrompt", typed);
    sessionStorage.removeItem("jspaceReadout");
    if (readout) sessionStorage.setItem("jspaceReadout", JSON.stringify(readout));
  } catch {
    // A browser keeps about 5 MB, or nothing.
  }
}

/** @returns {{ readout?: Py.Readout, typed: string }} */
export function keptFromReload() {
  try {
    const readout = JSON.parse(sessionStorage.getItem("jspaceReadout") ?? "null");
    const typed = sessionStorage.getItem("jspacePrompt") ?? "";
    return { readout: readout?.version > 1 && readout.version <= VERSION ? readout : undefined, typed };
  } catch {
    return { typed: "" };
  }
}
