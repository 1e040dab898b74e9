// The contestants. `start(origin)` gives `{ port, stop }`, and `own` if it has URLs of its own.
import { startFleet } from "../../../tests/support/fleet.js";
import { startServe } from "../../../tests/support/portreeve.js";
import { modSecurity } from "../../support/nginx.js";
import { startFail2ban } from "./fail2ban.js";
import { startAnubisModel, startCrowdSecModel } from "./models.js";
import { startLimitReq, startProxy } from "./nginx.js";

const portreeve = (config) => async (origin) =>
  Object.assign(await startServe({ upstream: origin.url, config }), { own: "/.portreeve/" });

export const DEFENCES = {
  portreeve: { title: "Portreeve", start: portreeve() },
  cmabfas: { title: "with CMABFAS", start: portreeve('learner = "cmabfas"\n') },
  frozen: { title: "not learning", start: portreeve("learn = false\n") },
  fleet: {
    title: "three nodes",
    start: async (origin) => ({
      ...(await startFleet(3, { upstream: origin.url })),
      own: "/.portreeve/",
    }),
  },
  anubis: { title: "Anubis model", start: startAnubisModel },
  crowdsec: { title: "CrowdSec model", start: startCrowdSecModel },
  fail2ban: { title: "fail2ban", start: startFail2ban },
  limit_req: { title: "limit_req", start: startLimitReq },
  modsecurity: {
    title: "ModSecurity",
    start: (origin) => startProxy(origin, modSecurity()),
  },
  none: { title: "None", start: (origin) => startProxy(origin) },
};
