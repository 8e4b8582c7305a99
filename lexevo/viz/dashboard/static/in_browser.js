// The address names this tab's run, so that a reload finds it again.
const root = document.body.appendChild(html("div", { class: "whole-page" }));
dashboard(root, async (message) => {
  const body = JSON.stringify({ ...message, tab: location.hash.slice(1) });
  const response = await fetch(location.search, { method: "POST", body });
  if (!response.ok) throw new Error(await response.text());
  const reply = await response.json();
  if (location.hash !== `#${reply.tab}`) history.replaceState(null, "", `#${reply.tab}`);
  return reply;
});
