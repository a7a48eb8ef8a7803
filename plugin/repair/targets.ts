import { isDeepStrictEqual } from 'node:util';
import type { Evaluation } from '../../core/evaluation.ts';
import type { Edit } from '../../core/finding.ts';
import type { KubeObject } from '../../core/objects.ts';
import type { Source } from '../../core/source.ts';
import type { Manifest } from '../../facts/files/manifests.ts';
import { isOnDisk } from '../../report/wording.ts';
import { openManifestFile, type ManifestFile } from '../edit/file.ts';
import { EditRefused } from '../edit/object.ts';
import type { Scope } from '../scope.ts';
import type { Draft } from './steps.ts';

export function draftsOf({ inputs }: Scope, evaluations: readonly Evaluation[]): Draft[] {
  const byObject = new Map(inputs.map((input) => [input.object, input]));
  return evaluations.flatMap((evaluation) => {
    const input = byObject.get(evaluation.subject.object);
    return input ? { input, evaluation } : [];
  });
}

const placeKey = ({ place }: Manifest): string => JSON.stringify(place);

interface Opened {
  readonly file: ManifestFile;
  /** As they were when it was opened. */
  readonly objects: ReadonlyMap<string, KubeObject>;
}

/** The files behind a scope's objects, each opened at its first edit. An object is known by the `Source` that the scope gave it. */
export class EditedFiles {
  readonly #manifests: ReadonlyMap<Source, Manifest>;
  readonly #opened = new Map<string, Opened>();

  constructor({ manifests }: Scope) {
    this.#manifests = new Map(manifests.map((manifest) => [manifest.source, manifest]));
  }

  get changed(): ManifestFile[] {
    return [...this.#opened.values()].map(({ file }) => file).filter(({ changed }) => changed);
  }

  preview(source: Source, edits: readonly Edit[]): string {
    const { file, manifest } = this.#open(source);
    return file.preview(manifest.place, edits);
  }

  /** In memory, until the file is saved. */
  apply(source: Source, edits: readonly Edit[]): void {
    const { file, manifest } = this.#open(source);
    file.apply(manifest.place, edits);
  }

  /** On disk. An edit that could not be written is forgotten, so that no later one takes it along. */
  save(source: Source, edits: readonly Edit[]): void {
    this.apply(source, edits);
    try {
      this.#open(source).file.save();
    } catch (error) {
      this.#opened.delete(source.file);
      throw error;
    }
  }

  /** With the lines as they are after the edits so far. */
  current(source: Source): Source {
    const manifest = this.#manifests.get(source);
    const now =
      manifest &&
      this.#opened
        .get(source.file)
        ?.file.manifests()
        .find((each) => placeKey(each) === placeKey(manifest));
    return now?.source ?? source;
  }

  #open(source: Source): { file: ManifestFile; manifest: Manifest } {
    const manifest = this.#manifests.get(source);
    if (!manifest || !isOnDisk(source.file))
      throw new EditRefused('It is rendered output, so the change belongs in what it was rendered from.');
    let opened = this.#opened.get(source.file);
    if (!opened) {
      const file = openManifestFile(source.file);
      this.#opened.set(source.file, (opened = { file, objects: new Map(file.manifests().map((each) => [placeKey(each), each.object])) }));
    }
    if (!isDeepStrictEqual(opened.objects.get(placeKey(manifest)), manifest.object))
      throw new EditRefused('The file has changed since it was checked.');
    return { file: opened.file, manifest };
  }
}
