import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import * as v from 'valibot';
import type { HookTable } from '../../core/harness/hooks/table';
import { logError } from '../../data/os/debug-log';
import { parseJson } from '../../domain/events';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { CLIENT } from './app-server';

/** Codex skips a hook, without a word, until its hash is listed as trusted. Only Codex can say what that hash is. */

const ANSWER_MS = 30_000;
const RUN_SOURCE = '/<session-flags>/';

const ListedSchema = v.object({ key: v.string(), currentHash: v.string() });
type Listed = v.InferOutput<typeof ListedSchema>;
const ReplySchema = v.object({ id: v.literal(2) });
const ListSchema = v.object({ result: v.object({ data: v.array(v.object({ hooks: v.array(ListedSchema) })) }) });

/** `-c` takes TOML on one line, which differs from JSON in the sign after a key. */
export function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${inline(item)}`);
  return `{${entries.join(',')}}`;
}

function asFlags(hooks: object): string[] {
  return Object.entries(hooks).flatMap(([key, value]) => ['-c', `hooks.${key}=${inline(value)}`]);
}

/** The hooks of `table`, as a Codex in `cwd` lists them. */
export async function hashesOf(table: object, cwd: string, env: NodeJS.ProcessEnv): Promise<Listed[]> {
  const child = spawn('codex', [...asFlags(table), 'app-server'], { cwd, env, signal: AbortSignal.timeout(ANSWER_MS) });
  let said = '';
  const hear = (words: unknown): void => {
    said = `${said}${words}\n`.slice(-4000);
  };
  const closed = new Promise((resolve) => child.on('close', resolve).on('error', hear));
  child.stderr.on('data', hear);
  const requests = [
    { id: 1, method: 'initialize', params: CLIENT },
    { method: 'initialized' },
    { id: 2, method: 'hooks/list', params: { cwds: [cwd] } },
  ];
  child.stdin
    .on('error', (error) => logError('writing to Codex', error))
    .write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  let reply: unknown;
  createInterface(child.stdout).on('line', (line) => {
    const value = parseJson(line);
    if (value === undefined) hear(line);
    if (!v.is(ReplySchema, value)) return;
    reply = value;
    child.stdin.end();
  });
  await closed;
  if (v.is(ListSchema, reply))
    return reply.result.data.flatMap(({ hooks }) => hooks).filter(({ key }) => key.startsWith(RUN_SOURCE));
  throw new Refusal(
    'harness_failed',
    `codex did not list its hooks: ${lastLines(said, 6).join('\n') || 'it gave no answer'}`,
    'Check that `codex` starts, and upgrade it if it is old.',
  );
}

/** Flags that add these hooks to one run, and trust them alone. */
export async function trustedFlags(table: HookTable, cwd: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const ours = await hashesOf(table, cwd, env);
  if (!ours.length) throw new Error('codex has its hooks turned off, so it could be neither recorded nor limited');
  const state = Object.fromEntries(ours.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  return asFlags({ ...table, state });
}
