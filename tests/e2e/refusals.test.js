import { describe } from "node:test";
import { setStage } from "./cases/stage.js";
import { refusalCases } from "./cases/refusals.js";

describe("refusals on a calm site", () => refusalCases(setStage()));
