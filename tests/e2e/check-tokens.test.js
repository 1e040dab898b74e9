import { describe } from "node:test";
import { setStage } from "./cases/stage.js";
import { tokenCases } from "./cases/tokens.js";

// With the learner frozen, each suspect is refused for its own conduct alone.
describe("the check on a calm site", { concurrency: true }, () =>
  tokenCases(setStage("learn = false")),
);
