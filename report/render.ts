import { renderText } from './formats/text.ts';
import type { RenderOptions, Report } from './model.ts';
import { terminalJson } from './terminal.ts';

type Renderer = (report: Report, options: RenderOptions) => string | Promise<string>;

// The rarer formats load when they are asked for, as every import adds to the start of each run.
const renderers = {
  text: async (report, options) =>
    report.audit ? (await import('./formats/audit-text.ts')).renderAuditText(report, report.audit, options) : renderText(report, options),
  json: terminalJson,
  sarif: async (report, options) => (await import('./formats/sarif.ts')).renderSarif(report, options),
  junit: async (report, options) => (await import('./formats/junit.ts')).renderJunit(report, options),
  github: async (report, options) => (await import('./formats/github.ts')).renderGithub(report, options),
  markdown: async (report, options) => (await import('./formats/markdown.ts')).renderMarkdown(report, options),
  csv: async (report, options) => (await import('./formats/csv.ts')).renderCsv(report, options),
  html: async (report, options) => (await import('./html/page.ts')).renderHtml(report, options),
} satisfies Record<string, Renderer>;

export type Format = keyof typeof renderers;

export const formats = Object.keys(renderers) as Format[];

/** The whole output, ending in a line end. */
export async function render(report: Report, format: Format, options: RenderOptions = {}): Promise<string> {
  const renderer: Renderer = renderers[format];
  return renderer(report, options);
}
