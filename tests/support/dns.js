// A DNS server on loopback that knows only the records it is given.
import { createSocket } from "node:dgram";
import { once } from "node:events";

const TYPES = { 1: "A", 12: "PTR", 28: "AAAA" };
const HEADER_SIZE = 12;

function encodeName(name) {
  const labels = Array.isArray(name) ? name : name.split(".");
  return Buffer.from(
    labels.map((label) => String.fromCharCode(label.length) + label).join("") + "\0",
  );
}

function encodeRecord(type, value) {
  const data = {
    A: () => value.split(".").map(Number),
    AAAA: () => Buffer.from(value.replaceAll(":", ""), "hex"),
    PTR: () => encodeName(value),
  }[TYPES[type]]();
  return Buffer.from([0xc0, HEADER_SIZE, 0, type, 0, 1, 0, 0, 0, 60, 0, data.length, ...data]);
}

/** An IPv6 address is written out in full, here and in records. */
export function reverseName(address) {
  return address.includes(":")
    ? `${[...address.replaceAll(":", "")].reverse().join(".")}.ip6.arpa`
    : `${address.split(".").reverse().join(".")}.in-addr.arpa`;
}

/**
 * `records` maps "TYPE name" to a list of values; a name may be given as a list of labels.
 * `questions` lists what was asked, in the same form.
 */
export async function startDns(records) {
  const questions = [];
  const socket = createSocket("udp4", (query, peer) => {
    const labels = [];
    let end = HEADER_SIZE;
    for (; query[end] > 0; end += query[end] + 1) {
      labels.push(query.toString("latin1", end + 1, end + 1 + query[end]));
    }
    const type = query.readUInt16BE(end + 1);
    questions.push(`${TYPES[type]} ${labels.join(".").toLowerCase()}`);
    const values = records[questions.at(-1)] ?? [];
    const head = Buffer.from(query.subarray(0, end + 5));
    head.set([0x81, values.length > 0 ? 0x80 : 0x83, 0, 1, 0, values.length, 0, 0, 0, 0], 2);
    const answers = values.map((value) => encodeRecord(type, value));
    socket.send(Buffer.concat([head, ...answers]), peer.port, peer.address);
  }).unref();
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return { endpoint: `127.0.0.1:${socket.address().port}`, questions };
}
