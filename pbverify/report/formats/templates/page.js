// The page reads in full without this. It marks the current part, opens what a link leads to, and filters.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const nav = document.querySelector("nav");
const form = document.querySelector("form");
const parts = all("main > section");
document.documentElement.classList.add("scripted");

function markCurrentPart() {
  const shown = parts.filter((part) => !part.hidden);
  const isAtEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  const line = isAtEnd ? innerHeight : nav.offsetHeight + 120;
  const current = shown.findLast((part) => part.getBoundingClientRect().top < line);
  for (const link of all("a", nav)) {
    link.ariaCurrent = link.getAttribute("href") === `#${current?.id}` ? "location" : null;
  }
}

// "lemma 7" finds lemma_7, and "theorem 1" does not find Theorem 12.
function finder(query) {
  const plain = (text) => ` ${text.toLowerCase().replace(/[\s_,()]+/g, " ").trim()} `;
  const wanted = plain(query).trim() + (/\d\W*$/.test(query) ? " " : "");
  return (name) => plain(name).includes(wanted);
}

function filter() {
  const verdict = form.verdict.value;
  const isActive = Boolean(verdict || form.words.value.trim());
  const hasName = finder(form.words.value);
  for (const item of all("[data-name]")) {
    const hasVerdict = !verdict || item.dataset.verdicts.split(" ").includes(verdict);
    item.hidden = !(hasVerdict && hasName(item.dataset.name));
  }
  const groups = all("tbody, .topic").filter((group) => group.querySelector("[data-name]"));
  for (const group of [...parts, ...groups]) {
    group.hidden = isActive && !group.querySelector("[data-name]:not([hidden])");
  }
  const items = all("section[data-name]:not(.errata)");
  form.tally.value = isActive ? `${items.filter((item) => !item.hidden).length} of ${items.length} match` : "";
  markCurrentPart();
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    form.reset();
    filter();
  }
  const own = target.querySelector(":scope > .fold");
  for (let fold = own ?? target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
}

new ResizeObserver(() => {
  document.documentElement.style.setProperty("--nav", `${nav.offsetHeight}px`);
}).observe(nav);
addEventListener("scroll", markCurrentPart, { passive: true });
addEventListener("hashchange", () => reveal(location.hash));
// A link to the address that is already current changes no hash.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) reveal(location.hash);
});
if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.unfold.addEventListener("click", () => {
    const open = form.unfold.textContent.startsWith("Unfold");
    for (const fold of all("details")) fold.open = open;
    form.unfold.textContent = open ? "Fold all" : "Unfold all";
  });
}
reveal(location.hash);
markCurrentPart();
