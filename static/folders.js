// Finds the model in a dropped folder. The weights are never opened. Loaded on the first such drop.

const MODEL_FILES = ["saved_model.pb", "saved_model.pbtxt"];

// Resolves to a SavedModel's graph, or to that of the newest version in a TF Serving folder.
export async function modelIn(folder) {
  const entries = await list(folder);
  const versions = entries.filter((each) => each.isDirectory && /^\d+$/.test(each.name));
  versions.sort((one, other) => Number(other.name) - Number(one.name));
  let [entry, path] = [modelAmong(entries), folder.name];
  for (const version of versions) {
    if (entry) break;
    [entry, path] = [modelAmong(await list(version)), `${folder.name}/${version.name}`];
  }
  if (!entry) return { reason: "folder", name: folder.name };
  const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
  return new File([file], `${path}/${entry.name}`);
}

function modelAmong(entries) {
  return MODEL_FILES.map((name) => entries.find((each) => each.isFile && each.name === name)).find(Boolean);
}

async function list(folder) {
  const reader = folder.createReader();
  const entries = [];
  // A reader gives its entries a batch at a time.
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return entries;
    entries.push(...batch);
  }
}
