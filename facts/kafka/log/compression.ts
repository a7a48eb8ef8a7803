import { gunzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import { snappyUncompressor } from 'hysnappy';
import lz4 from 'lz4js';
import { Bytes } from './bytes.ts';

export const maxBatchBytes = 64 * 2 ** 20;

function bounded(size: number): number {
  if (size > maxBatchBytes) throw new RangeError('A batch unpacks to too many bytes.');
  return size;
}

let uncompressBlock: ReturnType<typeof snappyUncompressor> | undefined;
const xerialMagic = Buffer.from('\x82SNAPPY\0', 'latin1');
const xerialHeaderBytes = 16;

/** Java writes blocks in Xerial's framing; other clients write one bare block. */
function unsnappy(packed: Buffer): Buffer {
  const framed = xerialMagic.equals(packed.subarray(0, xerialMagic.length));
  const bytes = new Bytes(packed, framed ? xerialHeaderBytes : 0);
  const blocks: Uint8Array[] = [];
  for (let size = 0; bytes.at < bytes.end;) {
    const block = bytes.slice(framed ? bytes.int32() : bytes.end);
    const length = new Bytes(block).unsignedVarint();
    size = bounded(size + length);
    blocks.push((uncompressBlock ??= snappyUncompressor())(block, length));
  }
  return Buffer.concat(blocks);
}

const lz4Magic = 0x184d2204;

/** The frame is walked here because lz4js believes its lengths, and can loop for ever on a cut one. */
function unlz4(packed: Buffer): Buffer {
  const bytes = new Bytes(packed);
  const word = (): number => packed.readUInt32LE(bytes.skip(4));
  if (word() !== lz4Magic) throw new RangeError('Not an LZ4 frame.');
  const flags = bytes.int8();
  const blockBytes = 1 << (8 + 2 * ((bytes.int8() >> 4) & 7));
  const [hasContentSize, hasBlockChecksums] = [flags & 0x08, flags & 0x10];
  bytes.skip(hasContentSize ? 9 : 1);
  const scratch = Buffer.allocUnsafe(blockBytes);
  const blocks: Buffer[] = [];
  for (let header = word(), size = 0; header !== 0; header = word()) {
    const block = bytes.slice(header & 0x7fffffff);
    const stored = header >>> 31 === 1;
    const length = stored ? block.length : lz4.decompressBlock(block, scratch, 0, block.length, 0);
    if (!(length <= blockBytes)) throw new RangeError('An LZ4 block is larger than its frame allows.');
    size = bounded(size + length);
    blocks.push(stored ? block : Buffer.from(scratch.subarray(0, length)));
    if (hasBlockChecksums) bytes.skip(4);
  }
  return Buffer.concat(blocks);
}

function unzstd(packed: Buffer): Buffer {
  const chunks: Uint8Array[] = [];
  let size = 0;
  new Decompress((chunk) => {
    size = bounded(size + chunk.length);
    chunks.push(chunk);
  }).push(packed, true);
  return Buffer.concat(chunks);
}

const codecs = [
  (packed: Buffer) => packed,
  (packed: Buffer) => gunzipSync(packed, { maxOutputLength: maxBatchBytes }),
  unsnappy,
  unlz4,
  unzstd,
];

/** `codec` is Kafka's number: none, gzip, snappy, lz4, zstd. */
export function decompress(codec: number, packed: Buffer): Buffer {
  const unpack = codecs[codec];
  if (!unpack) throw new RangeError('Unknown compression.');
  return unpack(packed);
}
