// Renders manifests/install.yaml from the chart. With --check it only says whether that file is current.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { runOrThrow } from '../test/lab/processes.ts';
import { program } from '../test/lab/programs.ts';

const [chart, file] = ['chart', 'install.yaml'].map((name) => fileURLToPath(new URL(`../manifests/${name}`, import.meta.url))) as [
  string,
  string,
];
const command = 'npx tsx scripts/render-install.ts';
const args = ['template', 'keda-kafka', chart, '--namespace=keda-kafka', '--kube-version=1.34.0', '--set=createNamespace=true'];
// Helm's releases differ in the blank lines that they leave between documents.
const rendered = (await runOrThrow(await program('helm'), args)).replace(/\n+(?=---\n|$)/g, '\n');
const text = `# Rendered from manifests/chart by \`${command}\`. Set the image before you apply it: see docs/install.md.\n${rendered}`;

if (!process.argv.includes('--check')) writeFileSync(file, text);
else if (readFileSync(file, 'utf8') !== text) {
  console.error(`manifests/install.yaml is stale. Run: ${command}`);
  process.exitCode = 1;
}
