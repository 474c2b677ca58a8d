import * as v from 'valibot';

/** An MCP server in one form for all harnesses. In its texts, `${NAME}` stands for a variable. */
export interface McpServer {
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

/** Where a harness lists its MCP servers, in JSON or TOML, and how it spells one. */
export interface McpSupport {
  userFile(): string;
  /** Relative to a project's root. */
  projectFile: string;
  /** The key of the table of servers in both files. */
  key: string;
  /** The table of a project's servers that it keeps in the user's file, out of the repo. */
  privateServers?(userSettings: Record<string, unknown>, project: string): Record<string, unknown>;
  /** undefined for an entry that names no program and no address, such as a project's switch for a user's server. */
  parse(entry: unknown): McpServer | undefined;
  format(server: McpServer): Record<string, unknown>;
  /** Why it cannot run a server of another harness as that one does. */
  whyUnsupported(name: string, server: McpServer): string | undefined;
  /** Why a server means something to it that it means to no other, and so is copied neither to it nor from it. */
  whyNotPortable?(server: McpServer): string | undefined;
}

const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
export const TextsSchema = v.nullish(v.array(scalar), []);
export const PairsSchema = v.nullish(v.record(v.string(), scalar), {});
const EntrySchema = v.looseObject({
  type: v.optional(v.pipe(v.string(), v.toLowerCase())),
  command: v.optional(v.string()),
  args: TextsSchema,
  cwd: v.optional(v.string()),
  url: v.optional(v.string()),
  env: PairsSchema,
  headers: PairsSchema,
  enabled: v.optional(v.boolean(), true),
});

export const VARIABLE = /^\$\{(\w+)\}$/;
export const BEARER = /^Bearer \$\{(\w+)\}$/i;
export const UNREADABLE: McpServer = {
  transport: 'unknown',
  args: [],
  env: {},
  headers: {},
  enabled: true,
  extras: [],
};

/** Reads the usual form of an entry, that of an `mcpServers` table. */
export function parseServer(entry: unknown): McpServer | undefined {
  const result = v.safeParse(EntrySchema, entry);
  if (!result.success) return UNREADABLE;
  const { type, command, args, cwd, url, env, headers, enabled, ...extras } = result.output;
  if (!command && !url) return undefined;
  return {
    transport: type?.replace('streamable-', '') ?? (command ? 'stdio' : 'http'),
    command,
    args,
    cwd,
    url,
    env,
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.replace(/^authorization$/i, 'Authorization'), value]),
    ),
    enabled,
    extras: Object.keys(extras),
  };
}

export function withoutEmpty(entry: Record<string, string | object | undefined>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value && Object.keys(value).length));
}

/** Writes the usual form of an entry. */
export function formatServer({ transport, command, args, cwd, url, env, headers }: McpServer): Record<string, unknown> {
  return withoutEmpty({ type: transport, command, args, cwd, url, env, headers });
}

export function valuesOf({ env, headers }: McpServer): string[] {
  return [...Object.values(env), ...Object.values(headers)];
}

export function variable(name: string): string {
  return `\${${name}}`;
}

export function namesVariable(text: string): boolean {
  return text.includes('${');
}

/** For a harness that takes only plain names for servers. */
export function whyNotPlainName(name: string): string | undefined {
  return /^[\w-]+$/.test(name) ? undefined : 'its name has more than letters, digits, _ and -';
}

/** For a harness that knows only stdio and HTTP. */
export function whyNotPlainTransport(transport: string): string | undefined {
  if (transport === 'stdio' || transport === 'http') return undefined;
  return transport === 'sse' ? 'it uses SSE' : 'its type is unknown';
}

/** For one that also expands variables only in `env` and `headers`. */
export function whyNotPlainServer({ transport, command = '', url = '', args }: McpServer): string | undefined {
  const hasVariable = [command, url, ...args].some(namesVariable);
  return whyNotPlainTransport(transport) ?? (hasVariable ? 'its command, args or url name a variable' : undefined);
}
