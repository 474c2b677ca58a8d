import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import { remarksOnHook } from '../../core/checkout/worktree-remarks';
import type { Harnesses } from '../../core/harness/harness';
import { harnessNamed, isInstalled, requireKnownHarnesses } from '../../core/harness/lookup';
import type { OperationContext } from '../../core/runtime/context';
import { requireEnforceable } from '../../core/runtime/cost-limit';
import { requireSandbox } from '../../core/runtime/sandbox/command';
import { requireSandboxable } from '../../core/runtime/sandbox/launch';
import { committedNames, fileAt, pushedTo } from '../../data/git/commits';
import { remoteForNewBranch, withoutCredentials } from '../../data/git/remotes';
import { inspectTarget, readHead, requireCommit } from '../../data/git/repo';
import { Settings } from '../../data/git/settings';
import { ignoredFiles, uncommittedPaths } from '../../data/git/status';
import { realPath } from '../../data/os/files';
import { configPath, configuredHarness, configuredRemote, readConfig } from '../../data/store/config';
import { requireTrusted } from '../../data/store/project';
import { defaultTarget } from '../../data/store/workspace';
import type { Sandbox } from '../../domain/agent';
import type { Checks } from '../../domain/check';
import { isAtOrUnder } from '../../domain/checkpoint';
import type { Config } from '../../domain/config';
import type { Run, RunSettings } from '../../domain/pipeline/run';
import { Refusal, usageError } from '../../domain/refusal';
import { listSome, oneLine } from '../../domain/text';
import { checksIn } from '../proposal/package-scripts';
import { harnessesOfRun } from './definition/steps';
import { whyDenied } from './permissions';
import { readPrd } from './prd/read';
import type { Prd } from './prd/stories';
import { readOverrides } from './prompts';
import { remoteUrl } from './temporal/exchange';
import { requireServer, type Server, serverOf } from './temporal/server';

/** Turns a request into a run, and refuses what could not work before any agent starts. */

/** What is left out comes from the workspace's config, or from the project. */
export interface RunRequest extends Checks, Partial<Server> {
  /** The file that holds the stories. */
  prd?: string;
  /** In place of `prd`: what an agent is to write stories for. */
  from?: string;
  target?: string;
  /** The implementer's harness for each attempt. */
  ladder?: string[];
  reviewer?: string;
  parallel?: number;
  maxAttempts: number;
  maxStories?: number;
  maxCost?: number;
  push?: boolean;
  sandbox?: Sandbox['kind'];
  /** The variables to pass into the sandbox. */
  env?: string[];
  engine?: 'runner' | 'temporal';
}

export interface RunDraft
  extends Pick<Run, 'title' | 'stories' | 'background' | 'leftOut' | 'settings' | 'base' | 'fingerprint'> {
  warnings: string[];
}

/** Half of what Temporal takes in one message, since a run's state grows. */
const TEMPORAL_BYTES = 1_000_000;

function storiesOf({ prd, from }: RunRequest): Prd {
  if (prd !== undefined && from === undefined) return readPrd(prd);
  if (from !== undefined && prd === undefined)
    return { title: oneLine(from, 80), stories: [], background: '', leftOut: [], warnings: [] };
  throw usageError('Give either --prd or --from.', 'For example: mission-control goal run --prd prd.json');
}

function defaultLadder(harnesses: Harnesses): string[] {
  return harnesses
    .flatMap(({ name, defaultAttempts = [] }) => defaultAttempts.map((attempt) => ({ name, attempt })))
    .sort((a, b) => a.attempt - b.attempt)
    .map(({ name }) => name);
}

function ladderOf({ ladder }: RunRequest, config: Config, { root, harnesses }: OperationContext): string[] {
  const names = ladder ?? config.stories.ladder;
  if (names?.length === 0)
    throw usageError('--ladder names no harness.', `For example: --ladder ${defaultLadder(harnesses)}`);
  if (names) return names.map((name) => harnessNamed(harnesses, name).name);
  const hasChosen = configuredHarness(root) !== undefined;
  const usual = defaultLadder(harnesses.filter(isInstalled));
  return hasChosen || !usual.length ? [config.harness] : usual;
}

/** The run starts from the last commit, so that is where its package.json is read. */
function checksOf(request: RunRequest, config: Config, project: string): Checks {
  const known = { ...checksIn(fileAt(project, 'HEAD', 'package.json'), committedNames(project)), ...config.checks };
  const { typecheck = known.typecheck, lint = known.lint, test = known.test } = request;
  return { typecheck, lint, test };
}

function sandboxOf({ sandbox, env = [] }: RunRequest, config: Config): RunSettings['sandbox'] {
  if (sandbox) return { kind: sandbox, env: [...new Set([...config.sandbox.env, ...env])] };
  if (env.length) throw usageError('--env needs --sandbox.', 'Without a sandbox, agents get all of your variables.');
  return null;
}

function temporalOf(request: RunRequest, root: string, project: string, remote: string): RunSettings['temporal'] {
  // Temporal stores the URL in its history, so it must hold no password. Workers have their own credentials.
  if (request.engine === 'temporal')
    return { ...serverOf(root, request), remoteUrl: withoutCredentials(remoteUrl(project, remote)) };
  if (!(request.address ?? request.namespace ?? request.taskQueue)) return null;
  throw usageError('--address, --namespace and --task-queue are for Temporal.', 'Add --engine temporal.');
}

/** Refuses a server that does not answer. */
export async function remarksOnServer(root: string, temporal: RunSettings['temporal']): Promise<string[]> {
  if (!temporal || (await requireServer(root, temporal))) return [];
  return [`No worker serves ${temporal.taskQueue} yet. It waits for \`mission-control worker\`, on any machine.`];
}

function remarksOn(
  { project, prdPath, sandbox }: RunSettings,
  config: Config,
  { root, harnesses }: OperationContext,
): string[] {
  const dirty = uncommittedPaths(project);
  const lacking = config.setup ? [] : ignoredFiles(project).filter((file) => !file.endsWith('.DS_Store'));
  const modelKeys = new Set(harnesses.flatMap((harness) => harness.sandbox?.keyVariables ?? []));
  const keys = sandbox ? [...modelKeys].filter((name) => process.env[name] && !sandbox.env.includes(name)) : [];
  return [
    keys.length > 0 && `The sandbox does not get ${listSome(keys)}, unless --env names it.`,
    dirty.some((path) => path !== prdPath) && 'It starts from the last commit, without your uncommitted work.',
    lacking.length > 0 &&
      `Its worktree lacks the ignored ${listSome(lacking, 5)}, unless .worktreeinclude names them. If the checks need them, put a "setup" command such as "npm ci" in ${configPath(root)}.`,
    ...remarksOnHook(root, inspectTarget(project), config.setup),
  ].filter((remark) => remark !== false);
}

/** On Temporal the workers run the agents, and each of them is checked when it takes a step. */
export function requireHarnesses(settings: RunSettings, { root, harnesses }: OperationContext): void {
  if (settings.temporal) return;
  const config = readConfig(root);
  const needed = harnessesOfRun(settings).map((name) => harnessNamed(harnesses, name));
  if (settings.sandbox)
    requireSandbox(
      root,
      settings.sandbox,
      needed.map((harness) => requireSandboxable(harness).program.name),
    );
  for (const harness of needed) {
    const model = harness.name === config.harness ? config.model : undefined;
    requireEnforceable({ maxCost: settings.maxCost ?? undefined }, harness, model, config);
    if (settings.sandbox || isInstalled(harness)) continue;
    const hint = `Install it with \`${harness.program?.install}\`, or name others with --ladder and --reviewer.`;
    throw new Refusal('harness_missing', `${harness.name} is not on the PATH.`, hint);
  }
}

export function draftRun(request: RunRequest, context: OperationContext): RunDraft {
  const prd = storiesOf(request);
  const { root, workspace, harnesses, cwd } = context;
  const own = readConfig(root);
  requireKnownHarnesses(root, own, harnesses);
  const target = inspectTarget(request.target ?? defaultTarget(workspace) ?? cwd);
  const project = target.path;
  const config = requireTrusted(own, project);
  const base = requireCommit(target);
  const checks = checksOf(request, config, project);
  if (!checks.test && (request.from !== undefined || prd.stories.some(({ status }) => status !== 'passed'))) {
    throw new Refusal(
      'no_test_command',
      `${project} has no test command, so no story could be shown to pass.`,
      `Give one with --test, put "checks": {"test": COMMAND} in ${configPath(root)}, or commit a "test" script in package.json.`,
    );
  }
  const prdFile = request.prd && realPath(request.prd);
  const reviewer = request.reviewer ?? config.stories.reviewer;
  const { checkMinutes, stageMinutes } = config.stories;
  const begunOn = readHead(project).branch;
  const usual = remoteForNewBranch(new Settings(project), begunOn);
  const remote = configuredRemote(root) ?? usual ?? config.stories.remote;
  const settings: RunSettings = {
    project,
    prdPath: prdFile && isAtOrUnder(prdFile, project) ? relative(project, prdFile) : null,
    from: request.from ?? null,
    checks,
    ladder: ladderOf(request, config, context),
    reviewer: reviewer === undefined ? null : harnessNamed(harnesses, reviewer).name,
    parallel: request.parallel ?? 1,
    maxAttempts: request.maxAttempts,
    maxStories: request.maxStories ?? 100,
    maxCost: request.maxCost ?? null,
    checkMinutes,
    stageMinutes,
    push: request.push ?? false,
    remote,
    begunOn,
    sandbox: sandboxOf(request, config),
    temporal: temporalOf(request, root, project, remote),
    prompts: readOverrides(root),
  };
  if (settings.temporal && Buffer.byteLength(JSON.stringify(prd.stories)) > TEMPORAL_BYTES)
    throw new Refusal('bad_prd', `${request.prd} is over 1 MB, which is too large for Temporal.`, 'Split it.');
  const denials = settings.temporal
    ? []
    : harnessesOfRun(settings).flatMap((name) => whyDenied(root, harnessNamed(harnesses, name), project) ?? []);
  const warnings = [
    ...prd.warnings,
    ...remarksOn(settings, config, context),
    ...(settings.push && !pushedTo(project, base)
      ? [`Push your own commits to ${remote} before it ends: it does not publish them with its branch.`]
      : []),
    ...denials.map(({ message, hint }) => `Warning: ${message} The run stops if that is so. ${hint}`),
  ];
  const fingerprint = createHash('sha256').update(JSON.stringify([target.commonDir, settings.from, prd.stories]));
  return { ...prd, settings, base, warnings, fingerprint: fingerprint.digest('hex') };
}
