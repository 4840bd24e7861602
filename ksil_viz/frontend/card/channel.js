// The page's one way to Python. There is one for each widget, however many views it has.
//
// Settings go as messages and not as traits: a host holds a trait back while the kernel is busy,
// and a cell that is run next would overtake it.
import { download } from "../lib/download.js";
/** @import {Model} from "../lib/card-types.js" */
/** @import {Message, Status} from "../lib/types.js" */

/** @typedef {Omit<Message, "turn">} Request */
/** @typedef {ReturnType<typeof channel>} Channel */

// These change no result.
const LOOKING = ["ping", "step", "stop", "resume", "select", "look", "unpin", "changes"];
const EDITING = [
  "name",
  "suggest",
  "split",
  "exclude",
  "revert",
  "undo",
  "redo",
  "restore",
  "replan",
];
// How long the controls must rest before each kind of slow work is asked for.
const REST_MS = { result: 80, extras: 300, picture: 500 };
const LATEST_MS = 150; // a value that waits behind another is sent after this at the latest
const SILENT_MS = 3000;

/** @param {Model} model */
export function channel(model) {
  const client = Math.random().toString(36).slice(2);
  /** @type {Set<() => void>} */
  const listeners = new Set();
  /** @type {Set<(message: Message) => void>} */
  const hearers = new Set();
  /** @type {Message[]} sent, and not yet answered */
  let flying = [];
  /** @type {Request | null} the latest of a gesture, while an earlier one is being answered */
  let waiting = null;
  let [sent, touched, isMidway] = [0, -Infinity, false];
  let [silent, doubted, hostIsBehind, edited, dragging] = [false, false, false, false, false];
  const timers = { step: 0, latest: 0, silence: 0 };
  /** @returns {Status | undefined} */
  const status = () => model.get("_status");
  const unanswered = () => [...flying, ...(waiting ? [waiting] : [])];
  const awaitsResult = () => unanswered().some(changesResult);

  /** @param {Request} request */
  function post(request) {
    const continues = dragging && request.action === "change";
    const message = { ...request, ...(continues && { continues }), turn: `${client}:${++sent}` };
    dragging ||= request.action === "change" && isMidway;
    flying.push(message);
    hearers.forEach((hear) => hear(message));
    try {
      model.send(message);
    } catch {
      doubted = true; // the kernel has gone, and the silence will say so
    }
  }

  function flush() {
    const request = waiting;
    waiting = null;
    if (request) post(request);
  }

  /** Set the timers for what is now known, and tell the views. */
  function settle() {
    clearTimeout(timers.step);
    const next = status()?.next;
    if (next && !unanswered().length) {
      const wait = touched + REST_MS[next] - performance.now();
      if (wait > 0) timers.step = setTimeout(settle, wait);
      else post({ action: "step" });
    }
    if (flying.length && (doubted || awaitsResult() || status()?.busy)) {
      timers.silence ||= setTimeout(() => {
        silent = true;
        settle();
      }, SILENT_MS);
    }
    listeners.forEach((listener) => listener());
  }

  function onStatus() {
    clearTimeout(timers.silence);
    [timers.silence, silent, doubted] = [0, false, false];
    hostIsBehind ||= flying.some(changesResult);
    flying = flying.slice(flying.findIndex(({ turn }) => turn === status()?.turn) + 1);
    if (!flying.some(({ action }) => action === waiting?.action)) flush();
    if (hostIsBehind && !awaitsResult() && !status()?.busy) tellHost();
    settle();
  }

  /** marimo runs the cells that depend on a widget only when the page sets one of its traits. */
  function tellHost() {
    hostIsBehind = false;
    model.set?.("_seen", { turn: status()?.turn });
    model.save_changes?.();
  }

  /** Every page on this kernel hears of a file, and only the one that asked takes it. */
  function onFile(
    /** @type {{file: string, turn: string}} */ { file, turn },
    /** @type {BlobPart[]} */ buffers,
  ) {
    if (turn.startsWith(`${client}:`)) download(file, new Blob(buffers));
  }

  function doubt() {
    doubted = true;
    post({ action: "ping" });
    settle();
  }

  /** @type {[event: string, listener: (...news: any[]) => void][]} */
  const events = [
    ["change:_status", onStatus],
    ["msg:custom", onFile],
    ["change", settle], // of any trait
    ["comm_live_update", doubt], // Jupyter's word that the kernel has gone, or come back
  ];
  events.forEach(([event, listener]) => model.on(event, listener));
  post({ action: "ping" });

  return {
    /** A trait's value or, until Python has answered, the one that was asked for. */
    get(/** @type {string} */ name) {
      const asking = unanswered().findLast(
        ({ action, values }) => action === "change" && values && name in values,
      );
      return asking ? asking.values?.[name] : model.get(name);
    },
    /** @param {Request} request @param {boolean} [midway] more of this gesture may follow */
    send(request, midway = false) {
      edited ||= EDITING.includes(request.action);
      if (waiting?.action !== request.action) flush();
      if (request.action === "change") [isMidway, dragging] = [midway, dragging && midway];
      const values = request.values && { ...waiting?.values, ...request.values };
      waiting = values ? { ...request, values } : request;
      if (changesResult(request)) touched = performance.now();
      clearTimeout(timers.latest);
      if (midway && flying.some(({ action }) => action === request.action)) {
        timers.latest = setTimeout(flush, LATEST_MS);
      } else {
        flush();
      }
      settle();
    },
    /** The gesture is over, so its last value goes now, ahead of any cell. */
    release() {
      flush();
      dragging = false;
    },
    awaitsResult,
    hasEdited: () => edited,
    isSilent: () => silent,
    /** @param {() => void} listener @returns {() => void} stops listening */
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    /** @param {(message: Message) => void} hear of each that is sent @returns {() => void} stops */
    overhear(hear) {
      hearers.add(hear);
      return () => hearers.delete(hear);
    },
    close() {
      Object.values(timers).forEach(clearTimeout);
      events.forEach(([event, listener]) => model.off(event, listener));
    },
  };
}

/** @param {Request} request */
function changesResult({ action, values = {} }) {
  const names = Object.keys(values).filter((name) => name !== "iteration");
  return action === "change" ? names.length > 0 : !LOOKING.includes(action);
}
