import * as v from 'valibot';
import { editFiles } from '../core/checkout/checkout';
import { harnessOf } from '../core/harness/lookup';
import { logError } from '../data/os/debug-log';
import { readConfig } from '../data/store/config';
import { HANDOFF_PATH, TOKEN_BUDGET } from '../domain/handoff';
import { planText } from '../domain/plan';
import { checkHandoff } from '../features/handoff/check';
import { HARNESS_TAGS, tagOf } from '../features/handoff/decisions';
import { saveAtStop, startText } from '../features/handoff/hook';
import { initEdits, initPlan } from '../features/handoff/init';
import { noHandoff, type Project, personOf, requireProject } from '../features/handoff/project';
import { saveHandoff } from '../features/handoff/save';
import { showHandoff, shownText } from '../features/handoff/show';
import { statusOf } from '../features/handoff/status';
import { type Context, defineAction } from './action';
import { command, flag, optionalText } from './inputs';

const SHOW_WAIT_MS = 8000;
const SAVE_WAIT_MS = 20_000;
const MAX_TYPED_BYTES = 100_000;

const typed = v.pipe(v.string(), v.maxBytes(MAX_TYPED_BYTES, `it is over ${MAX_TYPED_BYTES} bytes`));
const sentence = v.pipe(typed, v.regex(/[^\s[\]]/, 'it is empty'));

function projectOf(context: Context): Project {
  return requireProject(context.cwd, () => readConfig(context.root).handoff);
}

const init = defineAction({
  usage: 'handoff init',
  summary: `Write ${HANDOFF_PATH}, and move a "Current State" block of CLAUDE.md or AGENTS.md into it`,
  examples: ['handoff init', 'handoff init --dry-run'],
  effect: 'overwrites',
  input: v.object({}),
  plan(_, context) {
    const project = projectOf(context);
    return initPlan(project, initEdits(project));
  },
  apply(_, context, approved) {
    const project = projectOf(context);
    const edits = initEdits(project);
    const plan = initPlan(project, edits);
    editFiles(project.repo, { texts: edits });
    const data = { changed: plan.files.map(({ path }) => path) };
    const done = { ...plan, lines: approved ? [] : plan.lines, title: 'The hand-off is set up.' };
    return {
      message: planText(edits.length ? done : plan),
      data,
      next: [command('handoff', 'save', '--active', 'TEXT')],
    };
  },
});

const show = defineAction({
  usage: 'handoff show',
  summary: "Bring in the remote's hand-off, print it, and say how old it is",
  examples: ['handoff show'],
  effect: 'reads',
  input: v.object({}),
  async apply(_, context) {
    const shown = await showHandoff(projectOf(context), SHOW_WAIT_MS);
    return { message: shownText(shown), data: { ...shown } };
  },
});

const save = defineAction({
  usage: 'handoff save',
  summary: 'Merge the hand-off with the remote, commit that one file, and push it',
  examples: ['handoff save', 'handoff save --active "Rate limiting" --decision "Use a token bucket" --author CC'],
  options: {
    '--active <text>': 'rewrite Active',
    '--next <text>': 'rewrite Next',
    '--blockers <text>': 'rewrite Blockers',
    '--author <name>': `the tag of new decisions: ${HARNESS_TAGS.join(', ')} or a person (default: git's user.name)`,
    '--force': 'where both rewrote Active or Next, keep yours; it never forces the push',
    '--theirs': 'where both rewrote Active or Next, keep theirs',
  },
  lists: { '--decision <text>': 'add a decision' },
  effect: 'changes',
  input: v.pipe(
    v.object({
      active: v.optional(typed),
      next: v.optional(typed),
      blockers: v.optional(typed),
      decision: v.optional(v.array(sentence), []),
      author: v.optional(sentence),
      force: flag,
      theirs: flag,
    }),
    v.check(({ force, theirs }) => !(force && theirs), '--force and --theirs exclude each other'),
  ),
  async apply({ decision: decisions, author, force, theirs, ...sections }, context) {
    const project = projectOf(context);
    const now = Date.now();
    const winner = force ? 'ours' : theirs ? 'theirs' : undefined;
    const sweep = !winner && !decisions.length && Object.values(sections).every((text) => text === undefined);
    const signer = { tag: tagOf(author ?? personOf(project)), now };
    const request = {
      ...sections,
      decisions,
      author: signer,
      winner,
      sweep,
      deadline: now + SAVE_WAIT_MS,
      awaitsHook: true,
    } as const;
    const { changed, retired, notes, skipped } = await saveHandoff(project, request);
    const { path, pushed, upstream, tokens = 0 } = statusOf(project) ?? {};
    const where = upstream ? ` and pushed it to ${upstream}` : ' locally: this repo has no remote';
    const lines = [
      changed ? `Saved the hand-off${where}.` : 'Nothing new to save.',
      ...notes,
      ...(tokens > TOKEN_BUDGET
        ? [`It is about ${tokens} tokens, over its budget of ${TOKEN_BUDGET}: shorten it.`]
        : []),
      ...skipped.flatMap(({ message, hint }) => [message, hint]),
    ];
    const data = { path, changed, pushed, upstream, retired, skipped };
    return { message: lines.join('\n'), failed: skipped.length > 0, data, next: [command('handoff', 'show')] };
  },
});

const check = defineAction({
  usage: 'handoff check',
  summary: "Check the hand-off's format, size and age, that it is saved and pushed, and that it has no rival",
  examples: ['handoff check'],
  effect: 'reads',
  input: v.object({}),
  apply(_, context) {
    const project = projectOf(context);
    const status = statusOf(project);
    if (!status) throw noHandoff(project);
    const checks = checkHandoff(project, status, Date.now());
    const ok = checks.every((finding) => finding.ok);
    const lines = checks.map(
      (one) => `${one.ok ? '✓' : '✗'} ${one.check.padEnd(7)} ${one.message.replaceAll('\n', `\n${' '.repeat(10)}`)}`,
    );
    const { text: _text, ...facts } = status;
    return { message: lines.join('\n'), failed: !ok, data: { ok, checks, ...facts } };
  },
});

const hook = defineAction({
  usage: 'handoff hook <moment>',
  summary: 'Print the hand-off when an agent starts, or save it when the agent stops',
  examples: ['handoff hook start --harness claude'],
  options: { '--harness <name>': 'the harness that runs the hook' },
  effect: 'changes',
  hidden: true,
  // A usage error would exit 2, which makes a Stop hook wake the agent again.
  input: v.object({ moment: v.string(), harness: optionalText }),
  async apply({ moment, harness }, context) {
    try {
      const project = projectOf(context);
      const known = harnessOf(context.harnesses, { harness: harness?.toLowerCase() ?? '' });
      const tag = tagOf(known?.name ?? personOf(project));
      if (moment === 'stop') await saveAtStop(project, tag);
      return { message: moment === 'start' ? await startText(project, tag) : '' };
    } catch (error) {
      logError('running the hand-off hook', error);
      // A hook never stops an agent. `handoff check` reports the same cause.
      return { message: '' };
    }
  },
});

export const HANDOFF_ACTIONS = [init, show, save, check, hook];
