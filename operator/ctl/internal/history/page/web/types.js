// What addonctl sends. These types repeat those of data.go, and Addon repeats view.View. Times are in milliseconds since 1970.

/**
 * @typedef {object} Data
 * @property {boolean} live
 * @property {number} time
 * @property {Scope} scope
 * @property {Update[]} clusters
 *
 * @typedef {{since?: number, until?: number, types?: string[], object?: boolean, addons?: boolean, note?: string}} Scope
 * @typedef {{context: string, states: States, history: Log, events?: LogEvent[]}} Update
 * @typedef {{summary: string, advice?: string, detail?: string}} Problem
 * @typedef {{read?: number, problem?: Problem}} Reading
 * @typedef {Reading & {operator?: "up" | "down" | "unknown", stale?: Problem, addons?: Addon[]}} States
 * @typedef {Reading & {through?: number, notes?: string[], gaps?: Gap[]}} Log
 * @typedef {{id: string, type: "Gap" | "Omitted" | "Unread", addon?: string, since?: number, until?: number, why: string, cause?: string}} Gap
 */

/**
 * @typedef {object} Addon
 * @property {string} name
 * @property {string} state
 * @property {string} [reason]
 * @property {string} [message]
 * @property {Severity} severity
 * @property {"yes" | "no" | "unknown"} serves
 * @property {number} [revision]
 * @property {Version} [running]
 * @property {Version} [tried]
 * @property {{kind: string, severity: Severity, text: string}[]} [notes]
 *
 * @typedef {"none" | "ok" | "progressing" | "warning" | "unknown" | "failing"} Severity
 * @typedef {{revision: number, chart: {name: string, version?: string, appVersion?: string}}} Version
 */

/**
 * @typedef {object} LogEvent
 * @property {string} id
 * @property {number} time
 * @property {string} [addon]
 * @property {string} type
 * @property {number} [revision]
 * @property {string} message
 * @property {string} [cause]
 * @property {string} [object]
 * @property {string} [actor]
 * @property {string} [reason]
 * @property {string} [commit]
 * @property {string[]} [diff]
 * @property {{from?: number, to: number, manager: string}[]} [moves]
 * @property {{ready: number, desired: number, lowest: number}} [pods]
 * @property {{path: string, managers: string[]}} [fight]
 * @property {string} [text] is what the filter searches. The page adds it.
 * @property {boolean} [gap] marks a row that the page has made for a Gap.
 */

/** @typedef {"plain" | "good" | "busy" | "warn" | "unknown" | "bad"} Tone A Tone is the class that gives an element its colour. */
