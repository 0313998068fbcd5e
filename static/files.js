// The files that the user has chosen. They stay here, and the page's state names each by an id.

// By id: a promise of the file, read into memory, or of the reason why it is not sent.
const files = new Map();

// Makes the step that chooses a file. `getFile` resolves to it, or to {reason, name}.
export function choose(control, getFile, mostBytes) {
  const id = [...crypto.getRandomValues(new Uint32Array(3))].map((each) => each.toString(36)).join("");
  files.set(id, inMemory(getFile, mostBytes));
  return `choose:${control}:${id}`;
}

// Takes over the files that the server has made, such as the graph out of a request.
export function adoptFiles(form) {
  for (const input of form.querySelectorAll(".blob")) {
    const text = atob(input.value.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    files.set(input.name.replace("blob.", ""), new File([bytes], "file"));
    input.remove();
  }
}

// Says which of the named files are here, and adds those that are needed. Returns the steps to send.
export async function attachFiles(data, state, steps, isWhole) {
  const { trace, inbox, model, large = [] } = JSON.parse(state);
  // The files that only some steps need.
  const neededBy = new Map([
    [trace?.id, /^(show|download-trace)/],
    [inbox?.file?.id, /^(offer|read|merge)/],
    [model?.id, /^(download-backport|set:message=RegisterGraphRequest)/],
  ]);
  for (const [id, promise] of [...files]) {
    if (![state, ...steps].some((text) => text.includes(id))) continue;
    const file = await promise;
    if (file instanceof File) {
      data.append("held", id);
      const isNeeded = steps.some((step) => step.includes(id) || neededBy.get(id)?.test(step));
      if (isNeeded || (isWhole && large.includes(id))) data.append(`blob.${id}`, file);
    } else {
      const refusal = (_, control) => `refuse:${control}:${file.reason}:${file.name}`;
      steps = steps.map((step) => step.replace(new RegExp(`^choose:([^:]+):${id}$`), refusal));
    }
  }
  return steps;
}

// A copy in memory stays the same when the file changes on the disk, or goes.
async function inMemory(getFile, mostBytes) {
  let name = "The file";
  try {
    const file = await getFile();
    if (!(file instanceof File)) return file;
    name = file.name;
    if (file.size > mostBytes) return { reason: "large", name };
    return new File([await file.arrayBuffer()], name);
  } catch {
    return { reason: "unreadable", name };
  }
}
