import { basename, dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import * as v from 'valibot';
import { orLog } from '../../data/os/debug-log';
import { readSettings } from '../../data/os/settings-files';
import type { AgentSpec } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { folders } from './folders';
import { inline } from './trust';

/** The user's arguments for Codex. With a separate app-server it must behave just as it does alone, or it runs alone. */

const BYPASS = 'dangerously-bypass-approvals-and-sandbox';
/** The options that can be made to mean the same with a separate server. */
const OPTIONS = {
  config: { type: 'string', short: 'c' },
  enable: { type: 'string' },
  disable: { type: 'string' },
  model: { type: 'string', short: 'm' },
  profile: { type: 'string', short: 'p' },
  sandbox: { type: 'string', short: 's' },
  'ask-for-approval': { type: 'string', short: 'a' },
  [BYPASS]: { type: 'boolean' },
  yolo: { type: 'boolean' },
  'add-dir': { type: 'string' },
  search: { type: 'boolean' },
  oss: { type: 'boolean' },
  'local-provider': { type: 'string' },
  'strict-config': { type: 'boolean' },
  'no-alt-screen': { type: 'boolean' },
  'approve-for-me': { type: 'boolean' },
} as const;
const SANDBOX = ['sandbox', BYPASS, 'yolo', 'approve-for-me'];
const PERMISSIONS = [...SANDBOX, 'ask-for-approval'];
const PERMISSION_KEYS = ['sandbox_mode', 'approval_policy', 'approvals_reviewer'];
const FOR_SERVER_TOO = ['config', 'enable', 'disable'];
const REPEATABLE = [...FOR_SERVER_TOO, 'add-dir'];
/** A profile goes to the server as arguments, which others can read, and in which a path would count from elsewhere. */
const PLAIN_KEYS =
  /^(model(?!.*_(file|json)$)\w*|approval\w+|sandbox_\w+|web_search|features|service_tier|personality|\w*_model|\w+_effort|developer_instructions|oss_provider)$/;
/** The terminal interface reads these from a profile by itself, and writes to them as it starts. */
const FOR_CLIENT = ['tui', 'notice'];
const SECRET_OR_PATH = /"(experimental_bearer_token|http_headers|query_params|auth|writable_roots)"=|:\/\/[^"]*[@?]/;

/** One of the user's arguments, with its value. */
interface Argument {
  name?: string;
  value?: string;
  words: string[];
}

function parse(args: readonly string[]): Argument[] {
  const { tokens } = parseArgs({ args: [...args], options: OPTIONS, strict: false, tokens: true });
  return tokens.map((token, at) => ({
    ...(token.kind === 'option' && { name: token.name, value: token.value?.replace(/^=/, '') }),
    words: args.slice(token.index, tokens[at + 1]?.index),
  }));
}

function without(args: string[], isOut: (argument: Argument) => boolean): string[] {
  return parse(args).flatMap((argument) => (isOut(argument) ? [] : argument.words));
}

function named(...names: string[]): (argument: Argument) => boolean {
  return ({ name = '' }) => names.includes(name);
}

function keyOf({ name, value = '' }: Argument): string {
  return name === 'config' ? (value.split('=', 1)[0] ?? '').trim() : '';
}

function settingsIn(file: string): Record<string, unknown> {
  // Codex itself will say what is wrong with the file.
  return orLog("reading Codex's settings", () => readSettings(file).value) ?? {};
}

function projectSettings(cwd: string): Record<string, unknown> {
  return settingsIn(join(cwd, '.codex/config.toml'));
}

function profileOf(given: Argument[]): Record<string, unknown> {
  const name = given.findLast(named('profile'))?.value;
  return name ? settingsIn(join(folders().home, `${name}.config.toml`)) : {};
}

function wordOf(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** A setting that is one word, as `-c` or else the profile has it. */
function chosen(given: Argument[], key: string): string | undefined {
  const flag = given.findLast((argument) => keyOf(argument) === key)?.value;
  const value = flag?.replace(/^[^=]*=\s*["']?|["']?\s*$/g, '') ?? profileOf(given)[key];
  return wordOf(value);
}

/** A setting that is one word, as a Codex with these arguments has it. */
export function settingOf(args: readonly string[], key: string): string | undefined {
  const given = parse(args);
  return given.findLast(named(key))?.value ?? chosen(given, key) ?? wordOf(settingsIn(folders().settings)[key]);
}

/** The provider that the arguments name, if they do. */
export function providerIn(args: string[]): string | undefined {
  const given = parse(args);
  if (!given.some(named('oss'))) return chosen(given, 'model_provider');
  return given.findLast(named('local-provider'))?.value ?? settingOf(args, 'oss_provider');
}

/** A branch adds arguments to those of its source. Codex refuses most options twice, and lets `--yolo` beat any sandbox. */
function latestOf(args: string[]): string[] {
  const overrules = (later: Argument, earlier: Argument): boolean => {
    if (later.name === earlier.name) return Object.hasOwn(OPTIONS, later.name ?? '') && !named(...REPEATABLE)(later);
    if (later.name !== 'sandbox' || later.value === 'danger-full-access') return false;
    return named(BYPASS, 'yolo')(earlier) || (earlier.name === 'approve-for-me' && later.value === 'read-only');
  };
  return parse(args).flatMap((argument, at, all) =>
    all.slice(at + 1).some((later) => overrules(later, argument)) ? [] : argument.words,
  );
}

/** The profile of permissions that the user has made and chosen. Any sandbox takes its place, and drops what it denies. */
export function ownPermissions(args: string[], cwd: string): string | undefined {
  const given = parse(args);
  if (given.some((argument) => named(...SANDBOX)(argument) || keyOf(argument) === 'sandbox_mode')) return undefined;
  const key = 'default_permissions';
  return [settingOf(args, key), wordOf(projectSettings(cwd)[key])].find((name) => name && !name.startsWith(':'));
}

/** The user's arguments, with the agent's model and mode in the place of theirs. Plan mode has no argument. */
export function argumentsFor({ args, cwd, model, mode, headless }: AgentSpec): string[] {
  const all = latestOf(model ? [...args, '--model', model] : args);
  if (!mode || ownPermissions(args, cwd)) return all;
  // Nobody watches a headless plan, so it is held to changing nothing.
  if (mode === 'ask' || (headless && mode === 'plan')) {
    // A reviewer would allow what the sandbox stops, and `codex exec` has no argument for asking.
    const asking = ['-c', 'approvals_reviewer="user"', ...(headless ? [] : ['-a', 'on-request'])];
    return [...without(all, named(...PERMISSIONS)), '-s', 'read-only', ...asking];
  }
  const mayEdit = mode !== 'edit' || all.includes('--approve-for-me');
  return mayEdit ? all : [...without(all, named(...SANDBOX)), '-s', 'workspace-write'];
}

/** The settings among the arguments, as an app-server takes them. `isWhole` is false if the profile has more. */
export function settingsFor(args: string[], cwd: string): { flags: string[]; isWhole: boolean } {
  const given = parse(args);
  const profile = Object.entries(profileOf(given)).filter(([key]) => !FOR_CLIENT.includes(key));
  // These go before a profile, and after an argument.
  const project = projectSettings(cwd);
  const own = profile.filter(([key]) => !Object.hasOwn(project, key));
  const plain = own.filter(([key, value]) => PLAIN_KEYS.test(key) && !SECRET_OR_PATH.test(inline(value)));
  const provider = given.some(named('oss')) && providerIn(args);
  const flags = [
    ...plain.map(([key, value]) => `--config=${key}=${inline(value)}`),
    ...given.filter(named(...FOR_SERVER_TOO)).map(({ name, value }) => `--${name}=${value}`),
    ...(provider ? [`--config=model_provider=${inline(provider)}`] : []),
  ];
  return { flags, isWhole: plain.length === profile.length };
}

/** What a conversation is opened with, in the server's words. */
export interface Opening {
  model?: string;
  sandbox?: string;
  approvalPolicy?: string;
  approvalsReviewer?: string;
  runtimeWorkspaceRoots?: string[];
}

export function openingFor(args: string[], cwd: string): Opening {
  const given = parse(args);
  const flagged = (name: string): string | undefined => given.findLast(named(name))?.value;
  const added = given.filter(named('add-dir')).map(({ value = '' }) => resolve(cwd, value));
  return {
    model: flagged('model'),
    sandbox: flagged('sandbox') ?? chosen(given, 'sandbox_mode'),
    approvalPolicy: flagged('ask-for-approval') ?? chosen(given, 'approval_policy'),
    approvalsReviewer: chosen(given, 'approvals_reviewer'),
    runtimeWorkspaceRoots: added.length ? [cwd, ...added] : undefined,
    ...(given.some(named('approve-for-me')) && {
      sandbox: 'workspace-write',
      approvalPolicy: 'on-request',
      approvalsReviewer: 'auto_review',
    }),
    ...(given.some(named(BYPASS, 'yolo')) && { sandbox: 'danger-full-access', approvalPolicy: 'never' }),
  };
}

/** Alone, Codex does not start with folders to write to and a sandbox that only reads. */
export function aloneOptions(args: string[], cwd: string): string[] {
  const isReadOnly = openingFor(args, cwd).sandbox === 'read-only';
  return without(args, named('no-daemon', ...(isReadOnly ? ['add-dir'] : [])));
}

export function canBeServed(args: string[], cwd: string): boolean {
  // The server would not learn which provider the user then picks, and would ask its usual one.
  if (args.includes('--oss') && !providerIn(args)) return false;
  return parse(args).every(({ name = '' }) => Object.hasOwn(OPTIONS, name)) && settingsFor(args, cwd).isWhole;
}

/** `--approve-for-me` holds for the first conversation alone. */
export function laterOpening(args: string[]): Opening {
  const none = { sandbox: undefined, approvalPolicy: undefined, approvalsReviewer: undefined };
  return args.includes('--approve-for-me') ? none : {};
}

/** Leaves out what the terminal interface refuses with a server. The server and each opening have that. */
export function clientArguments(args: string[], isResumed: boolean): string[] {
  return without(args, (argument) => {
    const isPermission = named(...PERMISSIONS)(argument) || PERMISSION_KEYS.includes(keyOf(argument));
    // For an older model it would first offer a newer one, in a dialog whose Enter changes the user's default.
    if (argument.name === 'model') return !args.includes('--oss');
    return (
      named('add-dir')(argument) || /^sandbox_workspace_write/.test(keyOf(argument)) || (isResumed && isPermission)
    );
  });
}

const ProjectsSchema = v.record(v.string(), v.object({ trust_level: v.optional(v.string()) }));

/**
 * Alone, Codex trusts a worktree of a trusted repo. With a server it would ask about each worktree, so what the user
 * has said of the repo is passed on for this run. It gives nothing while they have said nothing.
 */
export function trustArguments({ cwd, targets }: AgentSpec): string[] | undefined {
  const { projects } = settingsIn(folders().settings);
  const { path = cwd, commonDir = '' } = targets.find((target) => isAtOrUnder(cwd, target.path)) ?? {};
  const places = [cwd, path, ...(basename(commonDir) === '.git' ? [dirname(commonDir)] : [])];
  const levels = v.is(ProjectsSchema, projects) ? places.map((place) => projects[place]?.trust_level) : [];
  const level = levels.find(Boolean);
  if (!level) return undefined;
  return ['-c', `projects=${inline({ [path]: { trust_level: level }, [cwd]: { trust_level: level } })}`];
}
