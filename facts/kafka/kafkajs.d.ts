// The parts of kafkajs that we use and that it ships no types for. The version is pinned.

declare module 'kafkajs/src/protocol/encoder.js' {
  export default class Encoder {
    readonly buffer: Buffer;
    writeInt8(value: number): this;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeInt64(value: number): this;
    writeBoolean(value: boolean): this;
    writeString(value: string | null): this;
    writeBytes(value: Buffer | string | null): this;
    writeUVarInt(value: number): this;
    writeUVarIntString(value: string | null): this;
    writeArray(values: readonly string[], type: 'string'): this;
  }
}

declare module 'kafkajs/src/protocol/decoder.js' {
  export default class Decoder {
    constructor(buffer: Buffer);
    readonly buffer: Buffer;
    offset: number;
    canReadBytes(length: number): boolean;
    forward(length: number): void;
    readInt8(): number;
    readInt16(): number;
    readInt32(): number;
    readInt64(): bigint;
    readUVarInt(): number;
    readString(): string | null;
    readUVarIntString(): string | null;
    readBytes(length?: number): Buffer | null;
    readArray<T>(read: (decoder: Decoder) => T): T[];
  }
}

declare module 'kafkajs/src/protocol/error.js' {
  export const errorCodes: readonly { readonly type: string; readonly code: number }[];
}

declare module 'kafkajs/src/protocol/requests/*/request.js' {
  const request: (fields?: object) => {
    apiKey: number;
    apiVersion: number;
    encode(): Promise<import('kafkajs/src/protocol/encoder.js').default>;
  };
  export default request;
}

declare module 'kafkajs/src/protocol/requests/*/response.js' {
  const response: { decode(payload: Buffer): Promise<never> };
  export default response;
}

declare module 'kafkajs/src/network/connection.js' {
  export default class Connection {
    constructor(options: object);
    /** The size of the frame that is being received. */
    readonly bytesNeeded: number;
    readonly requestQueue: { scheduleCheckPendingRequests: () => void };
    connect(): Promise<boolean>;
    send(call: object): Promise<unknown>;
    processData(chunk: Buffer): void;
  }
}

declare module 'kafkajs/src/broker/saslAuthenticator/*' {
  const provider: (sasl: object) => (context: object) => { authenticate(): Promise<void> };
  export default provider;
}
