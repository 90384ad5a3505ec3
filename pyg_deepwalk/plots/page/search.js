// Finding nodes by name or id. It follows map.js in one script.

const MAX_RESULTS = 50;
const fold = (text) =>
  text
    .replace(/['`´ʹʻʼ‘’‛′＇]/g, "")
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/(?<=(?<!\p{L})\p{L})\./gu, "") // U.S. is US.
    .toLowerCase();
const [foldedNames, foldedIds] = [names, nodes.ids].map((texts) => texts.map(fold));
const namesakes = new Map();
for (const name of foldedNames) namesakes.set(name, (namesakes.get(name) ?? 0) + 1);

// Whole matches come first, then names that have the query as a word, then those that start with
// it, then all that hold it, and then those that hold its words in any order.
function search(query) {
  const [tiers, words] = [[[], [], [], [], [], []], query.split(/\s+/)];
  for (let node = 0; node < count; node++) {
    const [name, id] = [foldedNames[node], foldedIds[node]];
    const holds = (text) => name.includes(text) || id.includes(text);
    if (name === query || id === query) tiers[0].push(node);
    else if (` ${name} `.includes(` ${query} `)) tiers[1].push(node);
    else if (name.startsWith(query)) tiers[2].push(node);
    else if (holds(query)) tiers[3].push(node);
    else if (words.every((word) => name.includes(word))) tiers[4].push(node);
    else if (words.every(holds)) tiers[5].push(node);
  }
  return tiers.flat();
}

function summary({ length }) {
  if (length === 0) return "No node on the map matches.";
  const listed = length > MAX_RESULTS ? `; the first ${MAX_RESULTS} are listed` : "";
  return `${length.toLocaleString("en")} ${length === 1 ? "match" : "matches"}${listed}.`;
}

function resultButton(node) {
  const button = Object.assign(textElement("button", names[node]), { onclick: () => reveal(node) });
  const isAmbiguous = namesakes.get(foldedNames[node]) > 1;
  const details = [
    ...(isAmbiguous ? [nodes.labels?.[node], `id ${nodes.ids[node]}`] : []),
    !shown[nodes.codes[node]] && "in a hidden class",
  ].filter(Boolean);
  if (details.length) button.append(" ", textElement("small", `(${details.join(", ")})`));
  return button;
}

function listResults() {
  byId("results").replaceChildren(...(state.matches ?? []).slice(0, MAX_RESULTS).map(resultButton));
  redraw();
}

// On a narrow screen the results are below the map.
function reveal(node) {
  goTo(node);
  canvas.scrollIntoView({ block: "nearest" });
}

byId("search").oninput = ({ target }) => {
  const query = fold(target.value).trim();
  const matches = query ? search(query) : [];
  Object.assign(state, { matches: matches.length ? matches : null, selected: -1 });
  byId("found").textContent = query && summary(matches);
  listResults();
  byId("results").scrollTop = 0;
};
byId("legend").onchange = ({ target }) => {
  shown[target.value] = target.checked;
  listResults();
};
byId("search").onkeydown = ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing && state.matches) reveal(state.matches[0]);
};
