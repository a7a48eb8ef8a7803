/** Reads Kafka's primitives without allocating, as kafkajs's decoder cannot. It throws a RangeError rather than pass `end`. */
export class Bytes {
  constructor(
    public buffer: Buffer,
    public at = 0,
    public end = buffer.length,
  ) {}

  /** Moves on, and returns where it was. */
  skip(length: number): number {
    const { at } = this;
    if (length < 0 || at + length > this.end) throw new RangeError('A length points outside the record.');
    this.at = at + length;
    return at;
  }

  int8(): number {
    return this.buffer.readInt8(this.skip(1));
  }

  int16(): number {
    return this.buffer.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.buffer.readInt32BE(this.skip(4));
  }

  /** Exact up to 2^53, which no offset or time reaches. */
  int64(): number {
    const at = this.skip(8);
    return this.buffer.readInt32BE(at) * 2 ** 32 + this.buffer.readUInt32BE(at + 4);
  }

  unsignedVarint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.buffer[this.skip(1)] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new RangeError('A number does not end.');
  }

  varint(): number {
    const zigzag = this.unsignedVarint();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  text(length = this.int16()): string {
    return this.buffer.toString('utf8', this.skip(length), this.at);
  }

  slice(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.at);
  }

  /** Points `view` at the next bytes. */
  lend(length: number, view: Bytes): Bytes {
    view.at = this.skip(length);
    view.end = this.at;
    view.buffer = this.buffer;
    return view;
  }
}
