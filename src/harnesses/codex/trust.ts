import * as v from 'valibot';
import type { HookTable } from '../../core/harness/hooks/table';
import { messageOf, Refusal } from '../../domain/refusal';
import { withOwnServer } from './app-server';

/** Codex skips a hook, without a word, until its hash is listed as trusted. Only Codex can say what that hash is. */

const RUN_SOURCE = '/<session-flags>/';

const ListedSchema = v.object({ key: v.string(), currentHash: v.string() });
type Listed = v.InferOutput<typeof ListedSchema>;
const ListSchema = v.object({ data: v.array(v.object({ hooks: v.array(ListedSchema) })) });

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
  try {
    const listed = await withOwnServer(asFlags(table), { cwd, env }, ({ call }) => call('hooks/list', { cwds: [cwd] }));
    const all = v.parse(ListSchema, listed).data.flatMap(({ hooks }) => hooks);
    return all.filter(({ key }) => key.startsWith(RUN_SOURCE));
  } catch (error) {
    const hint = 'Check that `codex` starts, and upgrade it if it is old.';
    throw new Refusal('harness_failed', `codex did not list its hooks: ${messageOf(error)}`, hint);
  }
}

/** Flags that add these hooks to one run, and trust them alone. */
export async function trustedFlags(table: HookTable, cwd: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const ours = await hashesOf(table, cwd, env);
  if (!ours.length) throw new Error('codex has its hooks turned off, so it could be neither recorded nor limited');
  const state = Object.fromEntries(ours.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  return asFlags({ ...table, state });
}
