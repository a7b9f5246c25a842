// The host's side of the page: the server in the app, shipped files on the site.

/**
 * What the URL's query holds, and what a link asks for.
 * @typedef {Record<string, string | null | undefined>} State
 * @typedef {{ progress?: string, problems?: string[] }} Status
 */

/**
 * @typedef {object} Source
 * @property {Py.Tab[]} pages
 * @property {string} plotly Where to load plotly.js from.
 * @property {string} [home] The landing page, if it is not the first.
 * @property {boolean} [isApp]
 * @property {string} [appUrl] Where the site sends readers for what needs the app.
 * @property {(query: State) => Promise<Py.View>} view
 * @property {(query: State) => Promise<any[]>} parts Those that `bulk` names, one to a line.
 * @property {(query: State, report: (step: string) => void) => Promise<Py.Block[]>} audit Of the rows in `bulk`.
 * @property {(query: State) => Promise<Py.Card>} card
 * @property {(work: State, report: (step: string) => void) => Promise<Py.LabResult>} lab Does the work's `task`.
 * @property {(report: (step: string) => void) => Promise<unknown>} [loadLab] Gets ready to, where that takes time.
 * @property {() => Promise<Status>} [status] How the background downloads are going.
 * @property {(card: Py.Card, response: string) => void} [runLive] With an empty response, the model answers afresh.
 * @property {import("./live/model.js").Model} [model]
 * @property {string} [whyNoModel] What the Live page says in place of its prompt, if the app has no model.
 */

/** @type {Source} */
export let source;

/** @param {Source} host */
export function useSource(host) {
  source = host;
}
