document.querySelectorAll('.picture img[src^="data:image/svg"]').forEach((image, number) => {
  const link = document.createElement("a");
  Object.assign(link, { href: image.src, download: `figure-${number + 1}.svg`, text: "Save SVG" });
  image.nextElementSibling.append(" ", link);
});
