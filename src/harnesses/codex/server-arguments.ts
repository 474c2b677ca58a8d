import { basename, dirname } from 'node:path';
import { parseArgs } from 'node:util';
import * as v from 'valibot';
import { readSettings } from '../../data/os/settings-files';
import type { AgentSpec } from '../../domain/agent';
import { folders } from './folders';
import { inline } from './trust';

/** With a separate app-server, Codex must behave just as it does alone. Where it would not, it runs alone. */

/** The options that mean the same with a separate server. It ignores or refuses others, such as `--add-dir`. */
const OPTIONS = {
  config: { type: 'string', short: 'c' },
  enable: { type: 'string' },
  disable: { type: 'string' },
  model: { type: 'string', short: 'm' },
  sandbox: { type: 'string', short: 's' },
  'ask-for-approval': { type: 'string', short: 'a' },
  'dangerously-bypass-approvals-and-sandbox': { type: 'boolean' },
  'no-alt-screen': { type: 'boolean' },
} as const;
const PERMISSIONS = ['sandbox', 'ask-for-approval', 'dangerously-bypass-approvals-and-sandbox'];
const FOR_SERVER_TOO = ['config', 'enable', 'disable'];

const ProjectsSchema = v.object({ projects: v.record(v.string(), v.object({ trust_level: v.optional(v.string()) })) });

/**
 * Alone, Codex trusts a worktree of a trusted repo. With a server it would ask about each worktree, so the repo's trust
 * is passed on for this run. With no trust yet it runs alone, and the user's answer then holds for the whole repo.
 */
function trustArguments({ cwd, targets }: AgentSpec): string[] | undefined {
  const { value } = readSettings(folders().settings);
  const levelOf = (path: string): string | undefined =>
    v.is(ProjectsSchema, value) ? value.projects[path]?.trust_level : undefined;
  const gitDir = targets.find(({ path }) => path === cwd)?.commonDir ?? '';
  const level = levelOf(cwd) ?? (basename(gitDir) === '.git' ? levelOf(dirname(gitDir)) : undefined);
  return level === 'trusted' ? ['-c', `projects=${inline({ [cwd]: { trust_level: level } })}`] : undefined;
}

/** What the server needs beside our hooks, or undefined if Codex must run alone. */
export function serverArguments(spec: AgentSpec, isResumed: boolean): string[] | undefined {
  const { tokens } = parseArgs({ args: spec.args, options: OPTIONS, strict: false, tokens: true });
  const known = tokens.flatMap((token) => (token.kind === 'option' && Object.hasOwn(OPTIONS, token.name) ? token : []));
  const trust = trustArguments(spec);
  if (!trust || known.length < tokens.length) return undefined;
  // It refuses these when it resumes. Given to the server instead, they would be lost at the next /clear.
  if (isResumed && known.some(({ name }) => PERMISSIONS.includes(name))) return undefined;
  return [
    ...trust,
    ...known.filter(({ name }) => FOR_SERVER_TOO.includes(name)).map(({ name, value }) => `--${name}=${value}`),
  ];
}
