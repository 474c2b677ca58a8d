import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { ParityHarness } from '../../domain/parity';

/** An MCP server in one form for all harnesses: Claude Code's, where `${NAME}` stands for a variable. */
export interface Server {
  transport: string;
  command?: string;
  args: string[];
  cwd?: string;
  url?: string;
  env: Record<string, string>;
  headers: Record<string, string>;
  enabled: boolean;
  /** The names of its settings that only its own harness has. */
  extras: string[];
}

type Entries = [string, string][];

const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const texts = v.nullish(v.array(scalar), []);
const pairs = v.nullish(v.record(v.string(), scalar), {});
const EntrySchema = v.looseObject({
  type: v.optional(v.pipe(v.string(), v.toLowerCase())),
  command: v.optional(v.string()),
  args: texts,
  cwd: v.optional(v.string()),
  url: v.optional(v.string()),
  env: pairs,
  headers: pairs,
  enabled: v.optional(v.boolean(), true),
  env_vars: texts,
  http_headers: pairs,
  env_http_headers: pairs,
  bearer_token_env_var: v.optional(v.string()),
});

const COMPARED = ['transport', 'command', 'args', 'cwd', 'url', 'env', 'headers'] as const;
const VARIABLE = /^\$\{(\w+)\}$/;
const BEARER = /^Bearer \$\{(\w+)\}$/i;
const UNREADABLE: Server = { transport: 'unknown', args: [], env: {}, headers: {}, enabled: true, extras: [] };

function variable(name: string): string {
  return `\${${name}}`;
}

/** undefined for an entry that names no program and no address, such as a project's switch for a user's server. */
export function parseServer(entry: unknown): Server | undefined {
  const result = v.safeParse(EntrySchema, entry);
  if (!result.success) return UNREADABLE;
  const { type, command, args, cwd, url, enabled, ...rest } = result.output;
  if (!command && !url) return undefined;
  const headers: Entries = [
    ...Object.entries({ ...rest.headers, ...rest.http_headers }),
    ...Object.entries(rest.env_http_headers).map(([name, from]): [string, string] => [name, variable(from)]),
  ];
  if (rest.bearer_token_env_var) headers.push(['Authorization', `Bearer ${variable(rest.bearer_token_env_var)}`]);
  return {
    transport: type?.replace('streamable-', '') ?? (command ? 'stdio' : 'http'),
    command,
    args,
    cwd,
    url,
    env: { ...Object.fromEntries(rest.env_vars.map((name) => [name, variable(name)])), ...rest.env },
    headers: Object.fromEntries(
      headers.map(([name, value]) => [name.replace(/^authorization$/i, 'Authorization'), value]),
    ),
    enabled,
    extras: Object.keys(rest).filter((key) => !Object.hasOwn(EntrySchema.entries, key)),
  };
}

export function differingFields(a: Server, b: Server): string[] {
  return COMPARED.filter((field) => !isDeepStrictEqual(a[field], b[field]));
}

function valuesOf({ env, headers }: Server): string[] {
  return [...Object.values(env), ...Object.values(headers)];
}

/** It has a value in `env` or `headers` that is written out, and so may be a secret. */
export function holdsLiterals(server: Server): boolean {
  return valuesOf(server).some((value) => !VARIABLE.test(value) && !BEARER.test(value));
}

function isBearer([name, value]: [string, string]): boolean {
  return name === 'Authorization' && BEARER.test(value);
}

/** Why `harness` cannot run this server as its own harness does. */
export function whyUnsupported(name: string, server: Server, harness: ParityHarness): string | undefined {
  const { transport, command = '', url = '', args, env, headers, cwd } = server;
  const expands = (text: string): boolean => text.includes('${');
  if (transport === 'unknown') return 'its entry cannot be read';
  if (valuesOf(server).some((value) => value.startsWith('!')))
    return 'a value starts with "!", which pi runs as a command';
  if (harness !== 'codex' && !/^[\w-]+$/.test(name)) return 'its name has more than letters, digits, _ and -';
  if (harness === 'claude') return cwd ? 'it sets cwd' : undefined;
  if (transport !== 'stdio' && transport !== 'http') return transport === 'sse' ? 'it uses SSE' : 'its type is unknown';
  if ([command, url, ...args].some(expands)) return 'its command, args or url name a variable';
  if (harness === 'pi')
    return valuesOf(server).some((value) => /\$\{\w+:-/.test(value)) ? 'a variable has a default' : undefined;
  const renames = Object.entries(env).some(([key, value]) => expands(value) && value !== variable(key));
  const composes = Object.entries(headers).some(
    (pair) => expands(pair[1]) && !VARIABLE.test(pair[1]) && !isBearer(pair),
  );
  return renames || composes ? 'a value is built from a variable' : undefined;
}

function withoutEmpty(entry: Record<string, string | object | undefined>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value && Object.keys(value).length));
}

/** The server as `harness` spells it. */
export function entryFor(server: Server, harness: ParityHarness): Record<string, unknown> {
  const { transport, command, args, cwd, url, env, headers } = server;
  if (harness !== 'codex') return withoutEmpty({ type: transport, command, args, cwd, url, env, headers });
  const named = (entries: Entries): Entries =>
    entries.flatMap(([key, value]): Entries => (VARIABLE.test(value) ? [[key, value.slice(2, -1)]] : []));
  const literal = (entries: Entries): object =>
    Object.fromEntries(entries.filter(([, value]) => !value.includes('${')));
  const [envs, heads] = [Object.entries(env), Object.entries(headers)];
  if (transport === 'stdio') {
    return withoutEmpty({ command, args, cwd, env_vars: named(envs).map(([key]) => key), env: literal(envs) });
  }
  return withoutEmpty({
    url,
    bearer_token_env_var: BEARER.exec(headers.Authorization ?? '')?.[1],
    http_headers: literal(heads),
    env_http_headers: Object.fromEntries(named(heads)),
  });
}
