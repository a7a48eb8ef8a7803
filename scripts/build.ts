import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { build, type Metafile } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { bundleOptions, bundlePlugin, licenceNotices, noticesFile } from './bundling.ts';
import { compilePageScript } from './compile-page-script.ts';
import { compileRulePages } from './compile-rule-pages.ts';
import { compileSchemas } from './compile-schemas.ts';

const { bin } = manifest;
const shebang = '#!/usr/bin/env node\n';

async function buildServer(name: 'keda-kafka-webhook' | 'keda-kafka-monitor', entry: string): Promise<Metafile> {
  const { metafile } = await build({
    ...bundleOptions,
    entryPoints: { [name]: entry },
    outdir: 'dist',
    chunkNames: `${name}/[name]-[hash]`,
    splitting: true,
    format: 'esm',
    // Bundled CommonJS libraries require Node's own modules.
    banner: { js: `${shebang}import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);` },
  });
  return metafile;
}

async function buildPlugin(): Promise<Metafile> {
  const { code, metafile } = await bundlePlugin();
  writeFileSync('dist/plugin.bundle', `(function (require) {${code}\n})`);
  const outfile = bin['kubectl-keda_kafka'];
  await build({ ...bundleOptions, entryPoints: ['plugin/launch.ts'], outfile, format: 'cjs', banner: { js: shebang } });
  // kubectl runs a program of this name to complete a plugin's arguments.
  const completer = `${shebang}process.argv.splice(2, 0, '__complete');\nrequire('./kubectl-keda_kafka.cjs');\n`;
  writeFileSync(bin['kubectl_complete-keda_kafka'], completer);
  // A first run fills the code cache.
  spawnSync(process.execPath, [outfile, 'check', '-f', 'examples/manifests', '--snapshot', 'examples/snapshot.yaml']);
  return metafile;
}

await compileSchemas();
await compilePageScript();
compileRulePages();
rmSync('dist', { recursive: true, force: true });
const bundles = [
  await buildServer('keda-kafka-webhook', 'webhook/main.ts'),
  await buildServer('keda-kafka-monitor', 'monitor/main.ts'),
  await buildPlugin(),
];
for (const program of Object.values(bin)) chmodSync(program, 0o755);
writeFileSync(`dist/${noticesFile}`, licenceNotices(bundles));
