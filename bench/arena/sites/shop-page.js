// The shop's script: it draws every view in the browser from the JSON API.
const main = document.querySelector("main");

async function call(path, fields) {
  const write = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, fields && { ...write, body: JSON.stringify(fields) });
  return response.json();
}

function onSubmit(path) {
  main.querySelector("form").addEventListener("submit", async (event) => {
    event.preventDefault();
    const { ok } = await call(path, Object.fromEntries(new FormData(event.target)));
    main.insertAdjacentHTML("beforeend", ok ? '<p id="done">Done</p>' : "<p>Try again</p>");
  });
}

async function draw() {
  if (location.pathname === "/login") {
    main.innerHTML = `<form><input name="user"><input name="password" type="password">
      <button>Log in</button></form>`;
    onSubmit("/api/session");
    return;
  }
  const { id, related } = await call(`/api/items/${location.pathname.split("/")[2] ?? 0}`);
  main.innerHTML = `<h1 id="item-${id}">Item ${id}</h1>
    ${related.map((other) => `<a href="/items/${other}">Item ${other}</a>`).join(" ")}
    <form><textarea name="text"></textarea><button>Send review</button></form>`;
  onSubmit(`/api/items/${id}/reviews`);
}

main.addEventListener("click", (event) => {
  if (event.target instanceof HTMLAnchorElement) {
    event.preventDefault();
    history.pushState(null, "", event.target.href);
    draw();
  }
});
draw();
