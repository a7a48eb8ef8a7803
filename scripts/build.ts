import { chmodSync, existsSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { compilePageScript } from './compile-page-script.ts';
import { compileSchemas } from './compile-schemas.ts';

const programs = {
  'kubectl-keda_kafka': 'plugin/main.ts',
  'keda-kafka-webhook': 'webhook/main.ts',
  'keda-kafka-monitor': 'monitor/main.ts',
};

await compileSchemas();
await compilePageScript();
rmSync('dist', { recursive: true, force: true });
// Each program is built apart, so that its first chunk holds only what it needs at start.
for (const [name, entry] of Object.entries(programs).filter(([, file]) => existsSync(file))) {
  await build({
    entryPoints: { [name]: entry },
    outdir: 'dist',
    chunkNames: `${name}/[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    // Bundled CommonJS libraries require Node's own modules.
    banner: { js: "#!/usr/bin/env node\nimport { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);" },
    logLevel: 'warning',
  });
  chmodSync(`dist/${name}.js`, 0o755);
}
