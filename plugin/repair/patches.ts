import type { Edit } from '../../core/finding.ts';
import type { KubeObject } from '../../core/objects.ts';
import type { ClusterClient } from '../../facts/cluster/client.ts';
import { terminalText } from '../../report/terminal.ts';
import { jsonPatch } from '../edit/object.ts';
import type { ScopeFlags } from '../flags.ts';

function shellWord(text: string): string {
  return /^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A command to paste. It repeats the flags that chose the cluster, so that it cannot land on another. */
export function patchCommand(object: KubeObject, edits: readonly Edit[], flags: ScopeFlags): string {
  const { name = '', namespace = '' } = object.metadata;
  const chosen = (['kubeconfig', 'context', 'cluster', 'server', 'user', 'as'] as const).flatMap((flag) =>
    flags[flag] ? `--${flag}=${flags[flag]}` : [],
  );
  const patch = JSON.stringify(jsonPatch(object, edits));
  const words = ['kubectl', ...chosen, 'patch', object.kind.toLowerCase(), name, '-n', namespace, '--type=json', '-p', patch];
  return terminalText(words.map(shellWord).join(' '));
}

export function applyPatch(client: ClusterClient, object: KubeObject, edits: readonly Edit[]): Promise<KubeObject> {
  const { name = '', namespace } = object.metadata;
  return client.patch({ kind: object.kind, namespace, name }, jsonPatch(object, edits));
}

const managers = { 'argocd.argoproj.io/': 'Argo CD', 'toolkit.fluxcd.io/name': 'Flux', 'meta.helm.sh/': 'Helm' };

/** Set when a tool that owns the object would undo a patch. */
export function ownerWarning({ metadata }: KubeObject): string | undefined {
  const keys = Object.keys({ ...metadata.labels, ...metadata.annotations });
  const manager = Object.entries(managers).find(([mark]) => keys.some((key) => key.includes(mark)))?.[1];
  return manager && `${manager} manages this object and may undo a patch. Make the change in its source too.`;
}
