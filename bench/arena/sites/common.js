// What both sites offer to tools: a git repository, a download and a webhook.
import { temporaryFolder } from "../../../tests/support/files.js";
import { reply } from "../../../tests/support/origin.js";
import { output } from "../../../tests/support/processes.js";
import { gitRoutes } from "../../../tests/support/services.js";

export const REPOSITORY = "/git/charts";
export const WEBHOOK = "/hooks/build";
export const DOWNLOAD = { path: "/files/tides.csv", text: "06:12,4.1\n".repeat(20_000) };

/** Gives pairs of a URL's beginning and its handler. */
export async function commonRoutes() {
  const folder = temporaryFolder({ "charts/README.md": "Charts of the harbour\n" });
  const author = ["-c", "user.name=Arena", "-c", "user.email=arena@example.org"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "--message=Start"]]) {
    await output("git", ["-C", `${folder}/charts`, ...args]);
  }
  return Object.entries({
    [`${REPOSITORY}/`]: gitRoutes(folder)["/git/"],
    [DOWNLOAD.path]: (_, response) => reply(response, 200, "text/csv", DOWNLOAD.text),
    [WEBHOOK]: (request, response) => reply(response, 202, "application/json", request.body),
  });
}
