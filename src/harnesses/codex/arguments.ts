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
/** A profile goes to the server as arguments, which others can read, and in which a path would count from elsewhere. */
const PLAIN_KEYS =
  /^(model(?!.*_(file|json)$)\w*|approval\w+|sandbox_\w+|web_search|features|service_tier|personality|\w*_model|\w+_effort|developer_instructions|oss_provider)$/;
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

/** The user's arguments, with the agent's model and mode in the place of theirs. Plan mode has no argument. */
export function argumentsFor({ args, model, mode, headless }: AgentSpec): string[] {
  const all = model ? ['--model', model, ...without(args, named('model'))] : args;
  // Nobody watches a headless plan, so it is held to changing nothing.
  if (headless && (mode === 'ask' || mode === 'plan')) return [...without(all, named(...SANDBOX)), '-s', 'read-only'];
  if (mode === 'ask') {
    const asking = ['-s', 'read-only', '-a', 'on-request', '-c', 'approvals_reviewer="user"'];
    return [...without(all, named(...PERMISSIONS)), ...asking];
  }
  const mayEdit = mode !== 'edit' || all.includes('--approve-for-me');
  return mayEdit ? all : [...without(all, named(...SANDBOX)), '-s', 'workspace-write'];
}

/** The settings among the arguments, as an app-server takes them. `isWhole` is false if the profile has more. */
export function settingsFor(args: string[], cwd: string): { flags: string[]; isWhole: boolean } {
  const given = parse(args);
  const profile = Object.entries(profileOf(given));
  // These go before a profile, and after an argument.
  const project = settingsIn(join(cwd, '.codex/config.toml'));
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

export function canBeServed(args: string[], cwd: string): boolean {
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
