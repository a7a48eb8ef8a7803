import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** The HTML report carries its script inline, so the plugin needs it as text. */
export async function compilePageScript(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: ['report/html/browser/filters.ts'],
    bundle: true,
    minify: true,
    target: 'es2022',
    write: false,
  });
  writeFileSync('report/html/script.compiled.js', `export const pageScript = ${JSON.stringify(outputFiles[0]?.text)};\n`);
}
