import { annotationPath, exemptionPrefix } from '../core/annotations.ts';
import type { Evaluation } from '../core/evaluation.ts';
import type { Edit, Finding } from '../core/finding.ts';
import { setTo } from '../core/rule.ts';
import { messageOf, UserError } from '../core/user-error.ts';
import { reportFinding, reportObject } from '../report/build.ts';
import { renderFinding } from '../report/formats/text.ts';
import { rulePage } from './explain/rules.ts';
import type { ScopeFlags } from './flags.ts';
import { applyPatch, ownerWarning, patchCommand } from './repair/patches.ts';
import { edited, findingKey, planStep, type Draft } from './repair/steps.ts';
import { draftsOf, EditedFiles } from './repair/targets.ts';
import type { Scope } from './scope.ts';
import { ask, diffText, print, say, usesColour } from './terminal.ts';

/** Runs something that may be refused, and says why if it is. */
async function attempt<T>(lead: string, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    say(`${lead} ${messageOf(error)}`);
    return undefined;
  }
}

/** Takes the user through the findings. Each change is stored at once, so that quitting loses nothing. */
class Review {
  readonly #files: EditedFiles;
  readonly #drafts: Draft[];
  readonly #skipped = new Set<string>();
  #answered = 0;

  constructor(
    readonly scope: Scope,
    readonly flags: ScopeFlags,
    evaluations: readonly Evaluation[],
  ) {
    this.#files = new EditedFiles(scope);
    this.#drafts = draftsOf(scope, evaluations);
  }

  async run(): Promise<Evaluation[]> {
    for (let next; (next = this.#open()[0]); this.#answered++) {
      const outcome = await this.#decide(next.draft, next.finding);
      if (outcome === 'quit') break;
      if (outcome === 'skip') this.#skipped.add(next.key);
      else this.#drafts[next.index] = outcome;
    }
    return this.#drafts.map(({ evaluation }) => evaluation);
  }

  /** Errors of every object come before any warning. */
  #open(): { draft: Draft; index: number; finding: Finding; key: string }[] {
    const all = this.#drafts
      .flatMap((draft, index) =>
        draft.evaluation.findings.map((finding) => ({ draft, index, finding, key: `${index} ${findingKey(finding)}` })),
      )
      .filter(({ key }) => !this.#skipped.has(key));
    return ['error', 'warning', 'info'].flatMap((severity) => all.filter(({ finding }) => finding.severity === severity));
  }

  async #decide(draft: Draft, finding: Finding): Promise<Draft | 'skip' | 'quit'> {
    const { source } = draft.input;
    const shown = renderFinding(reportObject(draft.evaluation), reportFinding(finding, source && this.#files.current(source)), {
      colour: usesColour(),
    });
    await print(`\n(${this.#answered + 1} of ${this.#answered + this.#open().length}) ${shown}`);
    const edits = finding.edits?.length ? await attempt('It cannot be fixed for you.', () => this.#propose(draft, finding)) : undefined;
    const exemptible = !this.scope.world.policy.forbidExemptions?.includes(finding.rule);
    const choices = [edits && (source ? '[f]ix' : '[f]ix in the cluster'), exemptible && '[e]xempt', '[w]hy', '[s]kip', '[q]uit'].filter(
      Boolean,
    );
    for (;;) {
      const answer = (await ask(`${choices.join(', ')}?`))?.toLowerCase() ?? 'q';
      if (/^q(uit)?$/.test(answer)) return 'quit';
      if (/^s(kip)?$/.test(answer)) return 'skip';
      if (/^w(hy)?$/.test(answer)) await print(`\n${rulePage(finding.rule, { examples: false })}\n`);
      const chosen = /^f(ix)?$/.test(answer) ? edits : /^e(xempt)?$/.test(answer) && exemptible ? await exemption(finding) : undefined;
      const changed = chosen && (await attempt('Nothing was changed.', () => this.#store(draft, chosen)));
      if (changed) return changed;
    }
  }

  async #propose(draft: Draft, finding: Finding): Promise<readonly Edit[]> {
    const { edits, fixed } = await planStep(draft, finding, this.scope.world);
    const { object, source } = draft.input;
    await print(`\n${source ? diffText(this.#files.preview(source, edits)) : `${patchCommand(object, edits, this.flags)}\n`}`);
    for (const { rule, fix } of fixed.slice(1)) say(`It also fixes what that would bring, [${rule}]: ${fix}`);
    const warning = !source && ownerWarning(object);
    if (warning) say(warning);
    return edits;
  }

  async #store(draft: Draft, edits: readonly Edit[]): Promise<Draft> {
    const { world, cluster } = this.scope;
    const { object, source } = draft.input;
    const after = await edited(draft, edits, world);
    if (source) {
      this.#files.save(source, edits);
      say(`Saved ${source.file}.`);
      return after;
    }
    if (!cluster) throw new UserError('There is no cluster to patch.');
    const patched = await applyPatch(cluster.client, object, edits);
    say('Patched.');
    return edited({ ...draft, input: { ...draft.input, object: patched } }, [], world);
  }
}

async function exemption({ rule }: Finding): Promise<Edit[] | undefined> {
  const reason = await ask('The reason, which reports will show (empty to go back):');
  return reason ? setTo(annotationPath(exemptionPrefix + rule), reason) : undefined;
}

/** Resolves with the objects as the user left them. */
export function review(scope: Scope, flags: ScopeFlags, evaluations: readonly Evaluation[]): Promise<Evaluation[]> {
  return new Review(scope, flags, evaluations).run();
}
