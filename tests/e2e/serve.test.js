// `portreeve serve` as a supervisor, as a file server, and in the face of bad input.
import assert from "node:assert/strict";
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { test } from "node:test";
import { request } from "../support/client.js";
import { linkFile, temporaryFile, temporaryFolder } from "../support/files.js";
import { accepts, freePort, listen, newAddress } from "../support/network.js";
import { reply, startOrigin } from "../support/origin.js";
import {
  assertRefused,
  modulePath,
  portreeve,
  portreeveJson,
  programPath,
  projectFolder,
  withRuntime,
} from "../support/portreeve.js";
import { descendants, isAlive, run, start, startListening } from "../support/processes.js";
import { serveDuring } from "../support/serve.js";
import { sleep, until } from "../support/wait.js";

const isRoot = process.getuid() === 0;
const unprivileged = isRoot ? { uid: 65534, gid: 65534 } : {};

const statusOf = async (url, from = newAddress()) => (await request(url, { from })).status;
const userOf = ({ pid }) => statSync(`/proc/${pid}`).uid;

/** The server's processes, once it has them all. */
function family(server) {
  return until("nginx and the daemon", () => {
    const all = descendants(server.pid);
    const daemon = all.find(({ name, parent }) => name !== "nginx" && parent === server.pid);
    const master = all.find(({ title }) => title.includes("master process"));
    const workers = all.filter(({ title }) => title.includes("worker process"));
    return daemon && master && workers.length > 0 && { all, daemon, master, workers };
  });
}

/** A copy of the program and its module that any user can run. */
function install() {
  const folder = temporaryFolder();
  for (const file of [programPath, modulePath]) {
    copyFileSync(file, join(folder, basename(file)));
  }
  return join(folder, "portreeve");
}

test("the demo site has pages, assets and a form, and says what to open", async (t) => {
  const server = await serveDuring(t);
  const pending = new Set(["/"]);
  for (const path of pending) {
    const { status, text } = await request(server.url + path);
    assert.equal(status, 200, path);
    assert.equal(text.includes("<nav>"), text.includes("<main>"), path);
    [...text.matchAll(/(?:href|src)="(\/[^"]*)"/g)].forEach(([, link]) => pending.add(link));
  }
  assert.ok(pending.has("/style.css") && pending.has("/guestbook.html"));
  const signed = await request(`${server.url}/sign`, { method: "POST", body: "name=a" });
  assert.equal(await statusOf(server.url + signed.headers.location), 200);
  await until("the greeting", () => server.stdout.includes(`${server.url}/`));
});

test("the command that it suggests does what it says", async (t) => {
  const server = await serveDuring(t);
  const [command] = await until("the greeting", () => /curl .*/.exec(server.stdout));
  assert.match((await run("sh", ["-c", command])).stdout, /^404 .*429 $/);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} lets a request finish, and ends everything`, async (t) => {
    let waiting;
    const origin = await startOrigin((_, response) => (waiting = response));
    const server = await serveDuring(t, { upstream: origin.url });
    const answer = request(server.url);
    await until("the request", () => waiting);
    const { all } = await family(server);
    const stopped = server.stop(signal);
    await until("nginx to wind down", () =>
      descendants(server.pid).some(({ title }) => title.includes("shutting down")),
    );
    reply(waiting, 200, "text/plain", "late");
    assert.equal((await answer).text, "late");
    const { status, stderr } = await stopped;
    assert.deepEqual([status, stderr, all.filter(({ pid }) => isAlive(pid))], [0, "", []]);
  });
}

test("no process survives SIGKILL, even of nginx's master too, and it starts again", async (t) => {
  const server = await serveDuring(t);
  const { all, master } = await family(server);
  process.kill(server.pid, "SIGSTOP");
  process.kill(master.pid, "SIGKILL");
  process.kill(server.pid, "SIGKILL");
  await until("every process to end", () => !all.some(({ pid }) => isAlive(pid)));
  const again = await serveDuring(t, { state: server.state, port: server.port });
  assert.equal(await statusOf(again.url), 200);
});

test("a killed daemon or nginx is replaced, and the site stays up", async (t) => {
  const server = await serveDuring(t);
  const { daemon, master, workers } = await family(server);
  process.kill(daemon.pid, "SIGKILL");
  assert.equal(await statusOf(server.url), 200);
  await until("a new daemon", async () => (await family(server)).daemon.pid !== daemon.pid);
  process.kill(master.pid, "SIGKILL");
  await until("the old workers to end", () => !workers.some(({ pid }) => isAlive(pid)));
  assert.equal(await statusOf(server.url), 200);
  assert.equal(await statusOf(`${server.adminUrl}/healthz`), 200);
  assert.match(server.stderr, /the daemon ended with signal 9.*nginx ended with signal 9/s);
});

test("SIGHUP applies a new config and drops no request; a bad one changes nothing", async (t) => {
  let waiting;
  const first = await startOrigin((_, response) => (waiting = response));
  const second = await startOrigin((_, response) => reply(response, 200, "text/plain", "second"));
  const file = temporaryFile("portreeve.conf", `upstream = ${first.url}`);
  const server = await serveDuring(t, { args: ["--config", file, "--workers", "1"] });
  const reload = (config, answer) => {
    writeFileSync(file, config);
    process.kill(server.pid, "SIGHUP");
    return until(answer, () => server.stderr.includes(answer));
  };
  const slow = request(server.url);
  await until("the request", () => waiting);
  await reload(`upstream = ${second.url}\ndeny = 127.77.0.0/16`, "reloaded");
  await until("the old worker to wind down", async () =>
    (await family(server)).workers.some(({ title }) => title.includes("shutting down")),
  );
  await until("the new rule", async () => (await statusOf(server.url, "127.77.0.1")) === 403);
  reply(waiting, 200, "text/plain", "first");
  assert.equal((await slow).text, "first");
  await reload("workers = many", "portreeve.conf:1: workers takes");
  await reload(`include_http = "${temporaryFile("a", "nonsense;")}"`, 'directive "nonsense"');
  await reload("user = somebody", "`user` changes only at a restart");
  assert.equal((await request(server.url)).text, "second");
});

test("a reload is over only once nginx has read its config", async (t) => {
  const server = await serveDuring(t, { args: ["--workers", "1"] });
  const { master } = await family(server);
  process.kill(master.pid, "SIGSTOP");
  process.kill(server.pid, "SIGHUP");
  await sleep(1500);
  const meanwhile = server.stderr;
  process.kill(master.pid, "SIGCONT");
  assert.doesNotMatch(meanwhile, /reloaded/);
  await until("the reload", () => server.stderr.includes("reloaded"));
});

test("two servers run side by side, with no admin port named", async (t) => {
  const admins = [];
  for (let i = 0; i < 2; i++) {
    const port = await freePort();
    const args = ["serve", "--listen", `127.0.0.1:${port}`, "--state", temporaryFolder()];
    const server = await startListening(port, programPath, args, withRuntime());
    t.after(() => server.stop());
    admins.push((await until("the link", () => /Dashboard +(\S+)\//.exec(server.stdout)))[1]);
  }
  assert.notEqual(admins[0], admins[1]);
  assert.equal(await statusOf(`${admins[1]}/healthz`), 200);
});

test("it needs no root, and keeps its state in the user's own folder", async (t) => {
  const [home, port] = [temporaryFolder(), await freePort()];
  chmodSync(home, 0o777);
  const args = ["serve", "--listen", `127.0.0.1:${port}`, "--admin", "127.0.0.1:0"];
  const options = { ...unprivileged, cwd: home, env: { HOME: home, XDG_STATE_HOME: "" } };
  const server = await startListening(port, install(), args, withRuntime(options));
  t.after(() => server.stop());
  assert.equal(await statusOf(`http://127.0.0.1:${port}`), 200);
  assert.equal(statSync(join(home, ".local/state/portreeve")).mode & 0o007, 0);
});

const ODD_NAME = `a "b' $host \\n; } # ${"long".repeat(40)}\n{`;

for (const [place, mode] of [
  ["an open folder", 0o755],
  ["a private folder", 0o700],
]) {
  test(`odd paths in ${place} work, with no worker or daemon run as root`, async (t) => {
    const folder = temporaryFolder({ [`${ODD_NAME}/index.html`]: "home" });
    chmodSync(folder, mode);
    const root = join(folder, ODD_NAME);
    const server = await serveDuring(t, { state: join(root, ODD_NAME), args: ["--root", root] });
    assert.equal((await request(server.url)).text, "home");
    const { daemon, workers } = await family(server);
    assert.ok([daemon, ...workers].every((each) => userOf(each) !== 0));
    const model = linkFile(join(server.state, "link"), "model");
    assert.ok(existsSync(model));
    assert.equal(statSync(join(server.state, "link")).mode & 0o777, 0o751);
    const path = model.slice(root.length).split("/").map(encodeURIComponent).join("/");
    assert.equal(await statusOf(server.url + path), 404);
    const [, suggested] = await until("the greeting", () => /(\S+ status .*)/.exec(server.stdout));
    assert.match(suggested, /--state '.*a "b'\\'' \$host/);
    await server.command("deny", "127.77.0.1");
    await until("the override", async () => (await statusOf(server.url, "127.77.0.1")) === 403);
  });
}

test("a state folder's owner needs no name", { skip: !isRoot }, async (t) => {
  const state = temporaryFolder();
  chownSync(state, 54_321, 54_321);
  const server = await serveDuring(t, { state, config: "deny = 127.77.0.1" });
  const { daemon, workers } = await family(server);
  assert.equal(await statusOf(server.url), 200);
  assert.equal(await statusOf(server.url, "127.77.0.1"), 403);
  assert.deepEqual([userOf(daemon), userOf(workers[0])], [54_321, unprivileged.uid]);
});

test("a root that only its owner may enter is served", async (t) => {
  const root = temporaryFolder({ "index.html": "home" });
  chmodSync(root, 0o700);
  const server = await serveDuring(t, { args: ["--root", root] });
  assert.equal((await request(server.url)).text, "home");
  assert.equal(server.stderr.includes("workers run as root"), isRoot);
});

test("workers that a front end can reach never run as root", { skip: !isRoot }, async () => {
  const root = temporaryFolder({ "index.html": "home" });
  chmodSync(root, 0o700);
  const flags = ["--root", root, "--trust-proxy", "127.0.0.1", "--state", temporaryFolder()];
  const ports = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
  assertRefused(await portreeve(["serve", ...flags, ...ports]), /may not enter/);
});

test("the greeting tells of a mode that outlasted the restart", async (t) => {
  const first = await serveDuring(t);
  await first.command("mode", "observe");
  await first.stop();
  const second = await serveDuring(t, { state: first.state });
  await until("the greeting", () => second.stdout.includes("Ctrl-C"));
  assert.match(second.stdout, /is only observing.*`mode default`/s);
});

test("a root's dot-files and config file are not served", async (t) => {
  const hidden = [".env", ".git/config", "a/.htpasswd", ".well-known/.x", "portreeve.conf"];
  const shown = ["a/index.html", "a.b/c.mjs", ".well-known/security.txt"];
  const names = [...hidden, ...shown];
  const root = temporaryFolder(Object.fromEntries(names.map((name) => [name, "root = ."])));
  const server = await serveDuring(t, { args: ["--config", join(root, "portreeve.conf")] });
  for (const name of [...names, "%2eenv"]) {
    assert.equal(await statusOf(`${server.url}/${name}`), shown.includes(name) ? 200 : 404, name);
  }
  const script = await request(`${server.url}/a.b/c.mjs`);
  assert.equal(script.headers["content-type"], "text/javascript");
  assert.equal((await request(`${server.url}/a`)).headers.location, "/a/");
});

test("bad input gets one line with its cause, and leaves no port open", async (t) => {
  const running = await serveDuring(t);
  const busy = await listen(createServer().unref());
  const port = await freePort();
  const state = join(temporaryFolder(), "state");
  const config = (text) => ["--config", temporaryFile("bad.conf", text)];
  const oldNginx = temporaryFile("nginx", "#!/bin/sh\necho nginx version: nginx/1.2.3 >&2\n");
  chmodSync(oldNginx, 0o755);
  const cases = [
    [["--bogus"], /unknown option '--bogus'/],
    [["--upstream", "ftp://a.example"], /--upstream takes a URL/],
    [["--upstream", "http://127.0.0.1:1; return 200"], /--upstream takes a URL/],
    [["--upstream", `http://localhost:${port}`], /where Portreeve itself would listen/],
    [["--upstream", running.url, "--root", "."], /both an upstream and a root/],
    [["--root", join(state, "absent")], /cannot serve .*absent: No such file/],
    [["--trust-proxy", "127.0.0.1; deny all"], /--trust-proxy takes/],
    [["--listen", `127.0.0.1:${busy}`], new RegExp(`:${busy}: Address already in use`)],
    [["--admin", `127.0.0.1:${busy}`], new RegExp(`:${busy}.*in use`)],
    [["--state", running.state], new RegExp(running.state)],
    [["--state", join(oldNginx, "state")], /state folder .*Not a directory/],
    [["--config", join(state, "absent")], /cannot read .*absent/],
    [config("# a\n# b\nupstraem = x"), /bad.conf:3: no such option 'upstraem'/],
    [["--tls-certificate", oldNginx, "--tls-key", oldNginx], /cannot load certificate/],
    [["--nginx", join(state, "absent")], /absent does not run as nginx/],
    [["--nginx", oldNginx], /version 1\.2\.3, but the module was built for nginx \d/],
  ];
  const base = ["serve", "--listen", `127.0.0.1:${port}`, "--state", state];
  for (const [args, pattern] of cases) {
    assertRefused(await portreeve([...base, ...args], { timeout: 20_000 }), pattern);
  }
  assert.equal(await accepts(port), false);
  assert.equal(await statusOf(running.url), 200);
});

test("a state folder that the user cannot write to is refused", async () => {
  const state = join(temporaryFolder(), "state");
  mkdirSync(state, 0o555);
  const args = ["serve", "--listen", "127.0.0.1:0", "--state", state];
  const result = await run(install(), args, withRuntime({ ...unprivileged, cwd: "/" }));
  assertRefused(result, /state folder .*Permission denied/);
});

test("check-config judges a file as serve would, and changes nothing", async () => {
  const state = join(temporaryFolder(), "state");
  const check = (text) =>
    portreeve(["check-config", temporaryFile("a.conf", text), "--state", state, "--json"]);
  const good = JSON.parse((await check("upstream = http://127.0.0.1:1 site a { }")).stdout);
  assert.deepEqual([good.valid, good.sites, good.tested_by_nginx], [true, 1, true]);
  const bad = await check(`include_server = "${temporaryFile("own.conf", "\nnonsense;")}"`);
  assertRefused(bad, /unknown directive "nonsense" in .*own.conf:2/);
  assert.equal(JSON.parse(bad.stdout).valid, false);
  assert.equal(existsSync(state), false);
  const example = join(projectFolder, "docs/portreeve.conf");
  assert.equal((await portreeveJson(["check-config", "--config", example])).valid, true);
});

test("the greeting keeps the admin token out of systemd's journal", async (t) => {
  const asService = 'JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/1) exec "$0" "$@"';
  const flags = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--state", temporaryFolder()];
  const server = start("sh", ["-c", asService, programPath, "serve", ...flags], withRuntime());
  t.after(() => server.stop());
  await until("the greeting", () => server.stdout.includes("Ctrl-C"));
  assert.match(server.stdout, /Dashboard .* prints the token/);
  assert.doesNotMatch(server.stdout, /[0-9a-f]{32}/);
});
