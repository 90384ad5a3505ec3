// Says when a table is wider than the screen, because phones show no scroll bar.

for (const scores of document.querySelectorAll(".scores")) {
  const hint = scores.nextElementSibling;
  new ResizeObserver(() => (hint.hidden = scores.scrollWidth <= scores.clientWidth)).observe(scores);
}
