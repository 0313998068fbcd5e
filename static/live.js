// Keeps the page in step with the server, which does all the work.
//
// The page is always the state of the last answer, plus the steps that the user has taken since.
// Each request carries both, so a cancelled one loses nothing. So does each entry of the history,
// so Back and a reload lose nothing either. Whatever is handed out waits until no step is left.

import { adoptFiles, attachFiles } from "./files.js";
import { morph } from "./morph.js";

const DEBOUNCE_MS = 150;
const TIMEOUT_MS = 120_000;
const RETRY_MS = 3000;
const LAST_ENTRY = "tfsession-last-entry";
// A longer request goes as multipart, where nothing is escaped.
const SHORT_CHARS = 20_000;
// The steps after which large files need not be sent, and the reports on them stay as they are.
const SLIGHT_STEP = /^(?!set:(message|signature|tags)=)(set|untick|add|remove|decline|update)\b/;
// The steps whose result may lie in a closed group.
const REVEALING_STEP = /^(set:(q|changed|message|preset|goal)\b|untick:changed|(?!set|untick|update))/;

export const form = document.getElementById("form");
const connection = document.getElementById("connection");

let state = shownState();
let steps = [];
// Steps of one run, such as the keystrokes in one box, share an entry of the history.
let lastRun = null;
// What had the focus at the last step, if that step may move it.
let focusedAtStep = null;
// The download that the user is waiting for.
let download = null;
let timer, inFlight;
let failure = "";
let waiting = [];

export function start() {
  adoptFiles(form);
  addEventListener("popstate", ({ state: entry }) => restore(entry));
  // Chromium drops an entry's state if an answer changes the address while a reload is under way.
  addEventListener("pagehide", () => withStorage((storage) => storage.setItem(LAST_ENTRY, JSON.stringify({ state, steps }))));
  // The REST API's page leads back to #again.
  const isAgain = location.hash === "#again";
  const isReload = isAgain || performance.getEntriesByType("navigation")[0]?.type === "reload";
  const last = withStorage((storage) => JSON.parse(storage.getItem(LAST_ENTRY)));
  withStorage((storage) => storage.removeItem(LAST_ENTRY));
  restore(history.state ?? (isReload ? last : null));
  if (steps.length === 0) history.replaceState({ state, steps }, "", form.dataset.address + (isAgain ? "" : location.hash));
}

// `run` joins the step to the last one with the same value. An `aside` gets no entry of its own.
export function take(step, { run = null, aside = false, isTyping = false } = {}) {
  // A keystroke makes the one before it needless.
  if (isTyping && steps.at(-1)?.startsWith(step.slice(0, step.indexOf("=") + 1))) steps.pop();
  // Clear must work when the steps before it are what the server refuses.
  if (step.startsWith("clear") && failure && !timer) steps = [];
  steps.push(step);
  focusedAtStep = step.startsWith("set:") ? null : document.activeElement;
  schedule(isTyping ? DEBOUNCE_MS : 0);
  const isNewEntry = !aside && (run === null || run !== lastRun);
  if (!aside) lastRun = run;
  history[isNewEntry ? "pushState" : "replaceState"]({ state, steps }, "");
}

// Resolves to whether the output matches the form, once that is known.
export function settled() {
  if (!form.hasAttribute("aria-busy")) return Promise.resolve(true);
  if (failure) return Promise.resolve(false);
  return new Promise((resolve) => waiting.push(resolve));
}

// Resolves to the file that a Download button gives once all is settled, or to null.
export function fetchDownload(action) {
  download?.resolve(null);
  return new Promise((resolve) => {
    download = { action, resolve };
    if (failure || !form.hasAttribute("aria-busy")) schedule(0);
  });
}

function shownState() {
  return document.getElementById("state").value;
}

// A browser may forbid the tab's storage, or find it full. The page works without it.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function restore(entry) {
  lastRun = null;
  // A jump to an anchor makes an entry without a state, and an earlier release one of another shape.
  if (!entry?.state?.startsWith('{"message"')) return history.replaceState({ state, steps }, "");
  if (JSON.stringify(entry) === JSON.stringify({ state, steps })) return;
  state = entry.state;
  // Until the answer comes, the user sees the old controls, which may be another message's.
  steps = [...entry.steps, `show:${form.dataset.shown}`];
  focusedAtStep = null;
  schedule(0);
}

function schedule(delay) {
  // From this moment, whatever is on its way answers an older form.
  inFlight?.abort();
  clearTimeout(timer);
  timer = setTimeout(send, delay);
  form.setAttribute("aria-busy", "true");
  document.getElementById("link")?.removeAttribute("href");
}

async function send() {
  timer = null;
  const request = (inFlight = new AbortController());
  const isDownload = download !== null && steps.length === 0;
  let response, content;
  try {
    response = await fetch(location.pathname, {
      method: "POST",
      body: await body(isDownload ? [download.action] : steps),
      headers: { "Tfsession-Live": "1" },
      signal: AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    content = await (fileName(response) ? response.blob() : response.text());
  } catch {
    response = null;
  }
  if (request.signal.aborted) return;
  if (response?.ok && fileName(response)) {
    endDownload(new File([content], decodeURIComponent(fileName(response)), { type: content.type }));
    return finish();
  }
  const fresh = response?.ok && new DOMParser().parseFromString(content, "text/html").getElementById("form");
  if (isDownload || !fresh) endDownload(null);
  // The reason why there is no file must come into view.
  if (isDownload) focusedAtStep = document.activeElement;
  if (fresh) show(fresh);
  else if (response && response.status >= 400 && response.status < 500) refused(response, content);
  else unreachable();
}

async function body(actions) {
  const data = new FormData();
  const isWhole = !actions.every((step) => SLIGHT_STEP.test(step));
  data.set("state", state);
  data.set("editing", document.activeElement?.name ?? "");
  if (isWhole) data.set("whole", "1");
  // A step for a file is ready only once the file has been read.
  const ready = await attachFiles(data, state, [...actions], isWhole);
  for (const step of ready) data.append("action", step);
  const values = [...data.values()];
  const isShort = values.every((value) => typeof value === "string") && values.join().length < SHORT_CHARS;
  return isShort ? new URLSearchParams(data) : data;
}

function fileName(response) {
  return response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1];
}

function show(fresh) {
  const mayMoveFocus = focusedAtStep !== null && [focusedAtStep, document.body].includes(document.activeElement);
  const openGroups = steps.some((step) => REVEALING_STEP.test(step));
  const marked = form.querySelector("#code :is(ins, del)")?.outerHTML;
  const closeGroups = form.querySelector(".filtered") && !fresh.querySelector(".filtered");
  morph(form, fresh, { openGroups, closeGroups });
  adoptFiles(form);
  state = shownState();
  steps = [];
  focusedAtStep = null;
  if (mayMoveFocus) goTo(document.getElementById(`at-${form.dataset.focus}`));
  const mark = form.querySelector("#code :is(ins, del)");
  if (mark && mark.outerHTML !== marked) mark.closest("pre").scrollTop = mark.offsetTop - mark.closest("pre").offsetTop - 60;
  if (download) schedule(0);
  else finish();
  history.replaceState({ state, steps }, "", form.dataset.address);
}

// Brings the place that an answer is about into view. It gets the focus, if it lacks it.
function goTo(place) {
  if (!place) return;
  const message = place.querySelector("#reading > :last-child");
  if (place.id === "at-result") {
    place.scrollTop = 0;
    place.tabIndex = -1;
    if (document.activeElement === document.body) place.focus({ preventScroll: true });
  } else if (!place.contains(document.activeElement)) {
    const control = place.querySelector("textarea, input:not(#file), select") ?? place.querySelector("button");
    control?.focus({ preventScroll: true });
  }
  const fits = place.offsetHeight < innerHeight * 0.7;
  (fits ? place : (message ?? place.firstElementChild)).scrollIntoView({ block: fits || message ? "nearest" : "start" });
}

function finish() {
  form.removeAttribute("aria-busy");
  const link = document.getElementById("link");
  link?.setAttribute("href", link.dataset.href);
  report("");
}

function endDownload(file) {
  download?.resolve(file);
  download = null;
}

function refused(response, text) {
  // A proxy may refuse a file that the service would take. The other steps must still go through.
  if (steps.some((step) => step.startsWith("choose:"))) {
    steps = steps.map((step) => step.replace(/^choose:([^:]+):.*/, "refuse:$1:refused:The file"));
    return schedule(0);
  }
  const isProblem = response.headers.get("Content-Type")?.includes("problem+json");
  const reason = isProblem ? JSON.parse(text).detail : `The server answered ${response.status}.`;
  report(`${reason} The output is out of date. Undo your last change, or go Back.`);
}

function unreachable() {
  report("The server cannot be reached, so the output is out of date. What you typed is safe. Trying again…");
  timer = setTimeout(send, RETRY_MS);
}

function report(text) {
  failure = text;
  if (connection.textContent !== text) connection.textContent = text;
  connection.hidden = !text;
  document.body.classList.toggle("stale", Boolean(text));
  if (text) document.getElementById("status").textContent = "Out of date";
  for (const resolve of waiting.splice(0)) resolve(!text);
}
