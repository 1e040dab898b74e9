import { describe } from "node:test";
import { setStage } from "./cases/stage.js";
import { evasionCases } from "./cases/evasion.js";

describe("evasion on a calm site", () => evasionCases(setStage()));
