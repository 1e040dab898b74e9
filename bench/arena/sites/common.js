// What both sites offer to tools: a git repository, a download and a webhook.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { temporaryFolder } from "../../../tests/support/files.js";
import { reply } from "../../../tests/support/origin.js";
import { output } from "../../../tests/support/processes.js";

export const REPOSITORY = "/code/charts.git";
export const WEBHOOK = "/hooks/build";
export const DOWNLOAD = { path: "/files/tides.csv", text: "06:12,4.1\n".repeat(20_000) };

async function createRepository() {
  const folder = temporaryFolder({ "README.md": "Charts of the harbour\n" });
  const git = (...args) => output("git", ["-C", folder, ...args]);
  await git("init", "--quiet");
  await git("add", ".");
  await git("-c", "user.name=Arena", "-c", "user.email=arena@example.org", "commit", "-m", "Start");
  return folder;
}

/** Git's smart protocol, version 2. */
async function uploadPack(folder, request, response) {
  const listing = request.method === "GET";
  const args = ["upload-pack", "--stateless-rpc", ...(listing ? ["--advertise-refs"] : []), folder];
  const env = { ...process.env, GIT_PROTOCOL: "version=2" };
  const running = promisify(execFile)("git", args, { env, encoding: "buffer" });
  running.child.stdin.on("error", () => {}).end(request.body);
  const type = `application/x-git-upload-pack-${listing ? "advertisement" : "result"}`;
  reply(response, 200, type, (await running).stdout);
}

/** Gives a table from "METHOD URL" to its handler. */
export async function commonRoutes() {
  const folder = await createRepository();
  const git = (request, response) => uploadPack(folder, request, response);
  return new Map([
    [`GET ${REPOSITORY}/info/refs?service=git-upload-pack`, git],
    [`POST ${REPOSITORY}/git-upload-pack`, git],
    [`GET ${DOWNLOAD.path}`, (_, response) => reply(response, 200, "text/csv", DOWNLOAD.text)],
    [
      `POST ${WEBHOOK}`,
      (request, response) => reply(response, 202, "application/json", request.body),
    ],
  ]);
}
