// More of kafkajs that it ships no types for; see ../kafkajs.d.ts.

declare module 'kafkajs/src/protocol/recordBatch/crc32C/crc32C.js' {
  export default function crc32c(bytes: Uint8Array): number;
}

declare module 'kafkajs/src/consumer/assignerProtocol.js' {
  const protocols: typeof import('kafkajs').AssignerProtocol;
  export default protocols;
}
