const [QUOTE, BACKSLASH, DOT, ZERO, SPACE] = [34, 92, 46, 48, 32];
/** More digits than a double holds exactly. */
const MOST_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: MOST_DIGITS }, (_, power) => Number(`1e${power}`));

/** ASCII text of 4 bytes or more, kept as the 32-bit words that it is compared by. The last may overlap the one before. */
export class Literal {
  readonly length: number;
  readonly words: Int32Array;

  constructor(text: string) {
    const bytes = Buffer.from(text);
    this.length = bytes.length;
    this.words = Int32Array.from({ length: Math.ceil(bytes.length / 4) }, (_, word) =>
      bytes.readInt32LE(Math.min(word * 4, bytes.length - 4)),
    );
  }
}

/** Reads JSON of a known shape straight from its bytes. A read that fails leaves the place undefined, unless it is `take`. */
export class ByteCursor {
  at = 0;
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly length: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.length = bytes.length;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  take({ length, words }: Literal): boolean {
    const { at, view } = this;
    const last = words.length - 1;
    if (at + length > this.length || view.getInt32(at + length - 4, true) !== words[last]) return false;
    for (let word = 0; word < last; word++) if (view.getInt32(at + word * 4, true) !== words[word]) return false;
    this.at = at + length;
    return true;
  }

  takeByte(byte: number): boolean {
    if (this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  /** A whole number, or -1. */
  count(): number {
    const { bytes, at: start } = this;
    let value = 0;
    let at = start;
    for (let digit = (bytes[at] as number) - ZERO; digit >= 0 && digit <= 9; digit = (bytes[++at] as number) - ZERO) {
      value = value * 10 + digit;
    }
    this.at = at;
    return at === start || at - start > MOST_DIGITS ? -1 : value;
  }

  /** A number with no sign or exponent, or -1. */
  amount(): number {
    const start = this.at;
    const whole = this.count();
    if (whole < 0 || !this.takeByte(DOT)) return whole;
    const fractionAt = this.at;
    const fraction = this.count();
    if (this.at === fractionAt) return -1;
    if (this.at - start > MOST_DIGITS) return Number(this.bytes.toString('latin1', start, this.at));
    const scale = POWERS_OF_TEN[this.at - fractionAt] as number;
    return (whole * scale + fraction) / scale;
  }

  /** Moves past the rest of a string whose opening quote was read. */
  skipText(): boolean {
    const { bytes } = this;
    let at = this.at;
    for (let byte = bytes[at] as number; byte !== QUOTE; byte = bytes[++at] as number) {
      if (byte === BACKSLASH) byte = bytes[++at] as number;
      if (!(byte >= SPACE)) return false;
    }
    this.at = at + 1;
    return true;
  }
}
