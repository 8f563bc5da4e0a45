// Reads a window of one attempt's stdout or stderr. However long the log, it holds only a few windows.

import { call } from "./rpc.js";

/** @import { OutputSource } from "./messages.js" */

export const windowBytes = 128 * 1024;

/** While somebody reads further up, a log that is followed grows to this, and then waits. */
const mostBytesWhileRead = 8 * windowBytes;

/** The most bytes of a UTF-8 character that follow its first. */
const longestTail = 3;

/** @typedef {{offset: number, text: string}} Piece */

/** The file to which the stream goes cannot be read now. */
export class UnreadableFile extends Error {}

/**
 * @param {OutputSource} source
 * @param {number} offset
 * @param {number} limit
 */
async function read(source, offset, limit) {
  const request = { ...source, offset, limit, from_files: true };
  const reply = await call("TransferProtocol/get_output", request);
  if (reply.unreadable) throw new UnreadableFile(`${reply.path}: ${reply.unreadable}`);
  const data = reply.data_base64
    ? Uint8Array.from(atob(reply.data_base64), (character) => character.charCodeAt(0))
    : new TextEncoder().encode(reply.data);
  return { data, complete: reply.complete };
}

/**
 * The first place from `index` on that is not inside a character.
 * @param {Uint8Array} data
 * @param {number} index
 */
function boundary(data, index) {
  let end = index;
  while (end < index + longestTail && (data[end] & 0xc0) === 0x80) ++end;
  return end;
}

/**
 * Where the log's size is not known, this doubles its way past the end, then halves back.
 * @param {OutputSource} source
 * @param {number} known The log has at least this many bytes.
 * @returns {Promise<number>} Less than half a window short of the end.
 */
async function findEnd(source, known) {
  /** @param {number} offset */
  const reaches = async (offset) => (await read(source, offset, 1)).data.length > 0;
  let [end, step] = [known, windowBytes / 2];
  for (; await reaches(end + step); step *= 2) end += step;
  for (step /= 2; step >= windowBytes / 2; step /= 2) {
    if (await reaches(end + step)) end += step;
  }
  return end;
}

/** @param {OutputSource} source A stream that cannot be read counts as empty. */
export function hasOutput(source) {
  return read(source, 0, 1).then(
    ({ data }) => data.length > 0,
    () => false,
  );
}

export class LogReader {
  /** @type {Piece[]} */
  pieces = [];
  /** Where the next byte comes from. */
  end = 0;
  /** Whether the attempt has ended and its last byte is here. */
  complete = false;

  #source;
  #from;
  #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  /** @type {Promise<void> | null} */
  #reading = null;

  /**
   * @param {OutputSource} source
   * @param {number | null} from Where the window starts; null to follow the end.
   */
  constructor(source, from) {
    this.#source = source;
    this.#from = from;
    this.end = from ?? 0;
  }

  get start() {
    return this.pieces[0]?.offset ?? this.end;
  }

  /** Whether a window that does not follow has all that fits in it. */
  get full() {
    return this.#from !== null && this.end >= this.#from + windowBytes;
  }

  /**
   * @param {number} size What the log is known to have: 0 for a file or a running attempt.
   * @param {() => boolean} isBeingRead Then nothing is dropped or skipped, so that nothing moves.
   */
  advance(size, isBeingRead) {
    this.#reading ??= this.#readOn(size, isBeingRead).finally(() => (this.#reading = null));
    return this.#reading;
  }

  /**
   * @param {number} size
   * @param {() => boolean} isBeingRead
   */
  async #readOn(size, isBeingRead) {
    if (this.complete || this.full) return;
    if (isBeingRead() && this.end - this.start >= mostBytesWhileRead) return;
    if (this.#from !== null) {
      const room = this.#from + windowBytes - this.end;
      const { data, complete } = await read(this.#source, this.end, room + longestTail);
      const end = boundary(data, room);
      this.#append(data.subarray(0, end), complete && end >= data.length);
      return;
    }

    let chunk = await read(this.#source, this.end, windowBytes);
    if (chunk.data.length === windowBytes && !chunk.complete && !isBeingRead()) {
      // More has come than can be shown, so skip to the end.
      const start =
        size > 0
          ? size - windowBytes
          : (await findEnd(this.#source, this.end + windowBytes)) - windowBytes / 2;
      chunk = await read(this.#source, start, windowBytes);
      if (isBeingRead()) return;
      this.#decoder.decode();
      this.pieces = [];
      this.end = start;
    }
    this.#append(chunk.data, chunk.complete);
    while (
      !isBeingRead() &&
      this.pieces.length > 1 &&
      this.end - this.pieces[1].offset > windowBytes
    ) {
      this.pieces.shift();
    }
  }

  /**
   * @param {Uint8Array} data
   * @param {boolean} complete
   */
  #append(data, complete) {
    const skipped = this.pieces.length === 0 && this.end > 0 ? boundary(data, 0) : 0;
    const text = this.#decoder.decode(data.subarray(skipped), { stream: !complete });
    if (data.length > 0 || text) this.pieces.push({ offset: this.end, text });
    this.end += data.length;
    this.complete = complete;
  }
}
