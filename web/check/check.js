// Solves the check page's proof of work and goes on. SHA-256 is written out because browsers
// withhold WebCrypto from pages served over plain HTTP.
(() => {
  "use strict";

  /** @type {number[]} */
  const primes = [];
  for (let candidate = 2; primes.length < 64; candidate++) {
    if (primes.every((prime) => candidate % prime !== 0)) {
      primes.push(candidate);
    }
  }
  /** @param {number} root */
  const fractionBits = (root) => ((root % 1) * 2 ** 32) | 0;
  const initialState = Int32Array.from(primes.slice(0, 8), (prime) =>
    fractionBits(Math.sqrt(prime)),
  );
  const roundConstants = Int32Array.from(primes, (prime) => fractionBits(Math.cbrt(prime)));
  const schedule = new Int32Array(64);

  /**
   * @param {number} word
   * @param {number} by
   */
  const rotate = (word, by) => (word >>> by) | (word << (32 - by));

  /**
   * Mixes the 64 bytes at `offset` into `state`.
   * @param {Int32Array} state
   * @param {DataView} message
   * @param {number} offset
   */
  function compress(state, message, offset) {
    for (let i = 0; i < 16; i++) {
      schedule[i] = message.getInt32(offset + 4 * i);
    }
    for (let i = 16; i < 64; i++) {
      const early = schedule[i - 15];
      const late = schedule[i - 2];
      schedule[i] =
        schedule[i - 16] +
        schedule[i - 7] +
        (rotate(early, 7) ^ rotate(early, 18) ^ (early >>> 3)) +
        (rotate(late, 17) ^ rotate(late, 19) ^ (late >>> 10));
    }
    let a = state[0],
      b = state[1],
      c = state[2],
      d = state[3];
    let e = state[4],
      f = state[5],
      g = state[6],
      h = state[7];
    for (let i = 0; i < 64; i++) {
      const first =
        (h +
          (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
          ((e & f) ^ (~e & g)) +
          roundConstants[i] +
          schedule[i]) |
        0;
      const second =
        ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
      h = g;
      g = f;
      f = e;
      e = (d + first) | 0;
      d = c;
      c = b;
      b = a;
      a = (first + second) | 0;
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
    state[4] += e;
    state[5] += f;
    state[6] += g;
    state[7] += h;
  }

  /**
   * Nonces have a fixed width, so only the last block of the message changes between tries.
   * @param {string} token 64 to 109 ASCII characters
   * @param {number} bits
   * @returns {number} a nonce for which SHA-256(token + nonce) starts with that many zero bits
   */
  function solve(token, bits) {
    const digits = 9;
    const length = token.length + digits;
    const message = new DataView(new ArrayBuffer(128));
    for (let i = 0; i < token.length; i++) {
      message.setUint8(i, token.charCodeAt(i));
    }
    message.setUint8(length, 0x80);
    message.setUint32(124, length * 8);
    const afterFirstBlock = initialState.slice();
    compress(afterFirstBlock, message, 0);
    const state = new Int32Array(8);
    for (let nonce = 10 ** (digits - 1); ; nonce++) {
      for (let i = 1, rest = nonce; i <= digits; i++, rest = (rest / 10) | 0) {
        message.setUint8(length - i, 48 + (rest % 10));
      }
      state.set(afterFirstBlock);
      compress(state, message, 64);
      if (state[0] >>> (32 - bits) === 0) {
        return nonce;
      }
    }
  }

  /**
   * @param {string} url
   * @returns {Promise<boolean>} whether the solution was accepted
   */
  async function redeem(url) {
    for (;;) {
      const response = await fetch(url, { credentials: "same-origin", cache: "no-store" });
      if (response.status !== 429) {
        return response.ok;
      }
      const seconds = Number(response.headers.get("Retry-After")) || 2;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }

  const check = document.getElementById("check");
  if (!check) {
    return;
  }
  const { token = "", bits, foreignForm } = check.dataset;
  // On any failure the page's own refresh takes the slower way.
  redeem(`/.portreeve/solve?token=${token}&nonce=${solve(token, Number(bits))}`).then(
    (accepted) => {
      const status = check.querySelector("[role=status]");
      if (accepted && foreignForm === undefined) {
        location.reload();
      } else if (accepted && status) {
        status.textContent =
          "Your browser has passed the check. Reload this page to send your form.";
      }
    },
  );
})();
