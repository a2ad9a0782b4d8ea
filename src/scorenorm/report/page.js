const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const numeric = heading.classList.contains("n");
  const key = (row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return numeric ? (text.replaceAll(",", "").match(/^[-+]?[\d.]+/)?.[0] ?? "") : text;
  };
  const compare = (a, b) => {
    if (a === "" || b === "") return (a === "") - (b === ""); // blanks come last both ways
    return sign * (numeric ? a - b : collator.compare(a, b));
  };
  body.append(...[...body.rows].sort((a, b) => compare(key(a), key(b))));
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
