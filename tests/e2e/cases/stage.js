// The scene for the cases in this folder. Each group runs on a calm site of its own, and all run
// together in besieged.test.js.
import { after, before } from "node:test";
import { getBlocked, startScene } from "../../support/scene.js";

export const CONTACT = "harbourmaster@example.org";
export const OPERATOR = "Quay & <b>Dock</b>";
export const [PROXY, DENIED, ALLOWED] = ["127.0.0.2", "127.254.0.1", "127.254.0.2"];

const CONFIG = `
  contact = "${CONTACT}"  operator_name = "${OPERATOR}"
  deny = ${DENIED}  allow = ${ALLOWED}  exempt = /api/hooks
  trust_proxy = ${PROXY}  workers = 4
`;

/**
 * Holds a `scene` for the length of the suite that calls it. `config` adds settings.
 * `suspect(client)` has a browser's stand-in meet the check from now on, and returns the first.
 */
export function setStage(config = "") {
  const stage = { suspect: (client) => getBlocked(stage.scene.url, client) };
  before(async () => (stage.scene = await startScene({ config: CONFIG + config })));
  after(() => stage.scene.stop());
  return stage;
}
