// Turns keys, clicks, pastes and drops into steps. Without this script, the page is a plain form.

import { choose } from "./files.js";
import { fetchDownload, form, settled, start, take } from "./live.js";

const FLASH_MS = 1500;
// The controls that change only what is shown, and so make no entry in the history.
const ASIDES = ["q", "changed"];
const paste = document.getElementById("paste");
// The button on which the last single or double click began, if it began on one.
let firstClicked = null;

// On a slow line, the user can be quicker than this script.
const early = [...form.elements].filter(isEdited);
start();
for (const control of early) edited(control, "");

form.addEventListener("input", ({ target, inputType }) => edited(target, inputType ?? ""));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const step = event.submitter?.value ?? "update";
  if (step.startsWith("download")) return save(event.submitter);
  // The row stays in its place until the answer comes, but takes no more input.
  if (step.startsWith("remove:")) event.submitter.parentElement.inert = true;
  take(step, { aside: /^(update|check)\b/.test(step) });
});

form.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail === 1) firstClicked = button;
  // By the second click of a double one, another row's control can lie under the pointer.
  const addsAgain = button === firstClicked && button?.value.startsWith("add:");
  if (event.detail > 1 && firstClicked && !addsAgain) return event.preventDefault();
  if (button?.dataset.copy) copy(button);
  const field = fieldOf(event.target);
  if (!field) return;
  // A real jump would make an entry in the history.
  event.preventDefault();
  for (let group = field; group; group = group.parentElement.closest("details")) group.open = true;
  field.querySelector("textarea, input:not(#file), select, button, [tabindex]")?.focus({ preventScroll: true });
  field.scrollIntoView({ block: "start" });
  point(field.id === "at-result" ? null : field);
});

for (const type of ["pointerover", "focusin"]) {
  form.addEventListener(type, ({ target }) => point(target.closest(".bytes") && fieldOf(target)));
}

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") dropped(event.dataTransfer, event.target.dataset?.control ?? "paste");
  });
}

function isEdited(control) {
  if (control.matches("select")) return control.selectedIndex !== Math.max(0, [...control].findIndex((each) => each.defaultSelected));
  if (control.type === "radio") return control.checked && !control.defaultChecked;
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  return control.matches("input, textarea") && control.value !== control.defaultValue;
}

function edited(control, inputType) {
  if (control.type === "file") return chosen(control);
  if (control === paste) return pasted(/^insertFrom(Paste|Drop)$/.test(inputType));
  const name = encodeURIComponent(control.name);
  const verb = control.type === "checkbox" && !control.checked ? "untick" : "set";
  const isTyping = ["text", "search", "textarea"].includes(control.type);
  const run = isTyping ? control : {};
  take(`${verb}:${name}=${control.value}`, { run, isTyping, aside: ASIDES.includes(control.name) });
  if (control.name === "from") take("offer", { run });
}

function pasted(isWhole) {
  const isTooLong = new Blob([paste.value]).size > Number(form.dataset.textBytes);
  if (!isWhole && !isTooLong) return take(`set:paste=${paste.value}`, { isTyping: true, aside: true });
  const run = {};
  take(isTooLong ? "set:too-long=on" : `set:paste=${paste.value}`, { run });
  // A long text goes once, as a file.
  const file = new File([paste.value], "the pasted text");
  take(isTooLong ? choose("paste", () => file, Number(form.dataset.fileBytes)) : "offer", { run });
}

function chosen(input) {
  const [file] = input.files;
  if (file) take(choose(input.dataset.control, () => file, Number(form.dataset.fileBytes)));
  input.value = "";
}

function dropped({ files, items }, control) {
  // What was dropped can be asked for only during the event.
  const all = [...files];
  const folder = [...items].map((each) => each.webkitGetAsEntry?.()).find((each) => each?.isDirectory);
  async function getFile() {
    const model = all.find((each) => each.name === "saved_model.pb");
    if (all.length > 1) return model ?? { reason: "several", name: all.map((each) => each.name).join(", ") };
    return folder ? (await import("./folders.js")).modelIn(folder) : all[0];
  }
  take(choose(control, getFile, Number(form.dataset.fileBytes)));
}

function fieldOf(element) {
  const link = element.closest("a[href^='#at-']");
  return link && document.getElementById(link.getAttribute("href").slice(1));
}

function point(field) {
  form.querySelector(".pointed")?.classList.remove("pointed");
  if (field) field.classList.add("pointed");
}

async function save(button) {
  const file = await fetchDownload(button.value);
  if (!file) return;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function copy(button) {
  const source = (await settled()) && button.isConnected && document.getElementById(button.dataset.copy);
  flash(button, source ? await toClipboard(source) : "Not copied");
}

async function toClipboard(source) {
  try {
    await navigator.clipboard.writeText(source.href ?? source.textContent);
    return "Copied";
  } catch {
    // Browsers keep the clipboard from pages that are served over plain HTTP.
    getSelection().selectAllChildren(source);
    return document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
}

// Shows a word on a button for a moment. An answer that comes first puts its own label back.
function flash(button, word) {
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = word;
  setTimeout(() => {
    if (button.textContent === word) button.textContent = label;
  }, FLASH_MS);
}
