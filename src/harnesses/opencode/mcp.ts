import * as v from 'valibot';
import {
  type McpServer,
  type McpSupport,
  parseServer,
  TextsSchema,
  UNREADABLE,
  variable,
  whyNotPlainTransport,
  withoutEmpty,
} from '../../core/harness/mcp';
import { folders } from './folders';

const EntrySchema = v.looseObject({
  type: v.optional(v.string()),
  command: TextsSchema,
  environment: v.optional(v.unknown()),
});

/** OpenCode writes `{env:NAME}` where the others write `${NAME}`, in any text of an entry. */
function respelled<T>(entry: T, pattern: RegExp, spelling: (name: string) => string): T {
  return JSON.parse(JSON.stringify(entry ?? null).replace(pattern, (_, name) => spelling(name)));
}

function parse(entry: unknown): McpServer | undefined {
  const inCommonSpelling = respelled(entry, /\{env:(\w+)\}/g, variable);
  const result = v.safeParse(EntrySchema, inCommonSpelling);
  if (!result.success) return UNREADABLE;
  const { type: _, command: words, environment: env, ...rest } = result.output;
  return parseServer({ ...rest, command: words[0], args: words.slice(1), env });
}

function format(server: McpServer): Record<string, unknown> {
  const inOwnSpelling = respelled(server, /\$\{(\w+)\}/g, (name) => `{env:${name}}`);
  const { command, args, cwd, url, env: environment, headers } = inOwnSpelling;
  return withoutEmpty(
    command ? { type: 'local', command: [command, ...args], cwd, environment } : { type: 'remote', url, headers },
  );
}

export const OPENCODE_MCP: McpSupport = {
  userFile: () => folders().settings,
  projectFile: 'opencode.json',
  key: 'mcp',
  parse,
  format,
  whyUnsupported: (_, server) =>
    whyNotPlainTransport(server.transport) ??
    (/\$\{\w+:-/.test(JSON.stringify(server)) ? 'a variable has a default' : undefined),
  whyNotPortable: (server) =>
    /\{(file|env):/.test(JSON.stringify(server))
      ? 'a value has "{file:" or "{env:", which OpenCode alone fills in'
      : undefined,
};
