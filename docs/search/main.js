// This replaces MkDocs' own script, whose web worker a browser refuses to start from disk.

function loadScript(path) {
  return new Promise((onload, onerror) => {
    const src = `${base_url}/${path}`;
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function article(section, word) {
  const page = searchIndex.docs.find((each) => each.location === section.location.split("#")[0]);
  const title = page.title === section.title ? page.title : `${page.title}: ${section.title}`;
  const start = Math.max(0, section.text.toLowerCase().indexOf(word) - 80);
  const excerpt = `${start ? "…" : ""}${section.text.slice(start, start + 240)}…`;
  const link = element("a", { href: `${base_url}/${section.location}` }, title);
  return element("article", {}, element("h3", {}, link), element("p", {}, excerpt));
}

async function startSearch(field, list) {
  await Promise.all(["search/lunr.js", "search/search_index.js"].map(loadScript));
  lunr.tokenizer.separator = /[\s\-.,=()"]+/;
  // A whole page repeats the text of its sections.
  const sections = searchIndex.docs.filter((each) => each.location.includes("#"));
  const index = lunr(function () {
    this.field("title", { boost: 10 });
    this.field("text");
    sections.forEach((section, id) => this.add({ ...section, id }));
  });

  function show() {
    // Terms go in one by one, since lunr's query syntax would trip over *p(+)p.
    const words = lunr.tokenizer(field.value).map((token) => lunr.trimmer(token).toString());
    const terms = words.filter(Boolean);
    const found = terms.length ? index.query((query) => query.term(terms)) : [];
    const articles = found.slice(0, 40).map(({ ref }) => article(sections[ref], terms[0]));
    list.replaceChildren(...(articles.length ? articles : [list.dataset.noResultsText]));
  }
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.addEventListener("input", show);
  show();
}

const resultList = document.getElementById("mkdocs-search-results");
if (resultList) startSearch(document.getElementById("mkdocs-search-query"), resultList);
