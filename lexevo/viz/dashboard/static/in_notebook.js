export default {
  render({ model, el }) {
    // Every view of the widget hears every reply.
    const awaited = new Map();
    const hear = ({ id, reply }) => {
      awaited.get(id)?.(reply);
      awaited.delete(id);
    };
    model.on("msg:custom", hear);
    // Otherwise JupyterLab would take keys that are pressed on a button for its own commands.
    const root = el.appendChild(html("div", { "data-lm-suppress-shortcuts": "true" }));
    dashboard(root, (message) => {
      const id = Math.random().toString(36);
      model.send({ ...message, id });
      return new Promise((resolve) => awaited.set(id, resolve));
    });
    return () => model.off("msg:custom", hear);
  },
};
