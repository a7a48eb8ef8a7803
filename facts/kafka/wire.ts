import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';

/** A request and the decoder of its response, in the shape of kafkajs's codecs. Error codes are left for the caller to read. */
export interface Call<T> {
  readonly request: { readonly apiKey: number; readonly apiVersion: number; encode(): Encoder | Promise<Encoder> };
  readonly response: { decode(payload: Buffer): T | Promise<T> };
}

function checkLength(decoder: Decoder, length: number): number {
  if (length < -1 || !decoder.canReadBytes(length)) throw new RangeError('A length points outside the response.');
  return length;
}

// kafkajs believes every length it reads, so that a few bytes could make it loop or allocate without end.
for (const [method, width] of [
  ['readArray', 4],
  ['readString', 2],
  ['readBytes', 4],
] as const) {
  const read = Reflect.get(Decoder.prototype, method) as (this: Decoder, argument: unknown) => unknown;
  Reflect.set(Decoder.prototype, method, function (this: Decoder, argument: unknown): unknown {
    if (typeof argument !== 'number') checkLength(this, this.buffer.readIntBE(this.offset, width));
    return read.call(this, argument);
  });
}

/** Reads the "flexible" encoding of newer versions, whose tagged fields kafkajs skips wrongly. */
export class FlexibleDecoder extends Decoder {
  text(): string {
    const length = Math.max(0, checkLength(this, this.readUVarInt() - 1));
    return this.buffer.toString('utf8', this.offset, (this.offset += length));
  }

  list<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let left = checkLength(this, this.readUVarInt() - 1); left > 0; left--) items.push(read());
    return items;
  }

  /** A list whose items each end in tagged fields. */
  structs<T>(read: () => T): T[] {
    return this.list(() => {
      const item = read();
      this.skipTags();
      return item;
    });
  }

  skipTags(): void {
    for (let left = checkLength(this, this.readUVarInt()); left > 0; left--) {
      this.readUVarInt();
      this.forward(checkLength(this, this.readUVarInt()));
    }
  }
}

export function writeTexts(encoder: Encoder, texts: readonly string[]): Encoder {
  encoder.writeUVarInt(texts.length + 1);
  for (const text of texts) encoder.writeUVarIntString(text);
  return encoder;
}

/** kafkajs knows only the old headers. The flexible ones end in tagged fields, which go here as the start of the body. */
export function flexibleCall<T>(
  apiKey: number,
  apiVersion: number,
  write: (encoder: Encoder) => Encoder,
  read: (decoder: FlexibleDecoder) => T,
): Call<T> {
  return {
    request: { apiKey, apiVersion, encode: () => write(new Encoder().writeUVarInt(0)).writeUVarInt(0) },
    response: {
      decode(payload) {
        const decoder = new FlexibleDecoder(payload);
        decoder.skipTags();
        return read(decoder);
      },
    },
  };
}
