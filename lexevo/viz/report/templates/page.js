document.querySelectorAll(".picture img").forEach((image, number) => {
  const form = image.src.match(/^data:image\/([a-z]+)/)[1];
  const link = document.createElement("a");
  link.href = image.src;
  link.download = `figure-${number + 1}.${form}`;
  link.text = `Save ${form.toUpperCase()}`;
  image.closest("figure").querySelector("figcaption").append(" ", link);
});
