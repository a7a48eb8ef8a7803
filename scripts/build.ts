import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { build, type Metafile } from 'esbuild';
import { bundleOptions, licenceNotices, noticesFile } from './bundling.ts';
import { compilePageScript } from './compile-page-script.ts';
import { compileRulePages } from './compile-rule-pages.ts';
import { compileSchemas } from './compile-schemas.ts';

const programs = {
  'kubectl-keda_kafka': 'plugin/main.ts',
  'keda-kafka-webhook': 'webhook/main.ts',
  'keda-kafka-monitor': 'monitor/main.ts',
};
const shebang = '#!/usr/bin/env node\n';

await compileSchemas();
await compilePageScript();
compileRulePages();
rmSync('dist', { recursive: true, force: true });
const bundles: Metafile[] = [];
// Each program is built apart, so that its first chunk holds only what it needs at start.
for (const [name, entry] of Object.entries(programs).filter(([, file]) => existsSync(file))) {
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
  bundles.push(metafile);
  chmodSync(`dist/${name}.js`, 0o755);
}
// kubectl runs a program of this name to complete a plugin's arguments.
const completer = `${shebang}process.argv.splice(2, 0, '__complete');\nawait import('./kubectl-keda_kafka.js');\n`;
writeFileSync('dist/kubectl_complete-keda_kafka.js', completer, { mode: 0o755 });
writeFileSync(`dist/${noticesFile}`, licenceNotices(bundles));
