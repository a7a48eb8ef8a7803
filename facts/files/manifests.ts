import { dig, type KubeObject } from '../../core/objects.ts';
import { patchFinder, renderKustomization } from './kustomize.ts';
import { isScalerKind, parseManifests, type Manifests } from './objects.ts';
import { decode, describeFileError, readBytes, readStream } from './text.ts';
import { findFiles } from './walk.ts';

export type { Manifest, Manifests } from './objects.ts';

export interface ManifestInput {
  /** Files, folders, or `-` for standard input. */
  readonly files: readonly string[];
  readonly kustomize?: string;
  readonly exclude?: readonly string[];
}

function isWholeScaler({ kind, spec }: KubeObject): boolean {
  return (
    isScalerKind(kind) && dig(spec, 'triggers') !== undefined && (dig(spec, 'scaleTargetRef') ?? dig(spec, 'jobTargetRef')) !== undefined
  );
}

function describeReadError(file: string, error: unknown): string {
  if (/^https?:\/\//.test(file)) return 'Addresses are not fetched. Run: curl -fsSL URL | kubectl keda-kafka check -f -';
  return describeFileError(error);
}

/** Input that is not a file on disk is named in angle brackets: `<stdin>`, `<kustomize DIR>`. */
export async function readManifests({ files, kustomize, exclude = [] }: ManifestInput): Promise<Manifests> {
  const all: Manifests = { manifests: [], problems: [] };
  const isPatch = patchFinder();

  function add(text: string, file: string, named: boolean): void {
    const { manifests, problems } = parseManifests(text, file, named);
    for (const manifest of manifests) if (isWholeScaler(manifest.object) || !isPatch(file)) all.manifests.push(manifest);
    for (const problem of problems) all.problems.push(problem);
  }

  async function addStream(file: string, reading: Promise<string>): Promise<void> {
    try {
      add(await reading, file, true);
    } catch (error) {
      all.problems.push({ file, message: describeFileError(error) });
    }
  }

  const paths = files.filter((file) => file !== '-');
  for (const { file, named, error } of await findFiles(paths, exclude)) {
    if (error) {
      all.problems.push({ file, message: describeReadError(file, error) });
      continue;
    }
    try {
      const text = decode(readBytes(file));
      if (named || text.includes('kind') || text.includes('keda.')) add(text, file, named);
    } catch (readError) {
      all.problems.push({ file, message: describeFileError(readError) });
    }
  }
  if (files.includes('-')) await addStream('<stdin>', readStream(process.stdin));
  if (kustomize !== undefined) await addStream(`<kustomize ${kustomize}>`, renderKustomization(kustomize));
  return all;
}
