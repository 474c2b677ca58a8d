import * as v from 'valibot';
import {
  type McpServer,
  type McpSupport,
  parseServer,
  TextsSchema,
  UNREADABLE,
  withoutEmpty,
} from '../../core/harness/mcp';
import { folders } from './folders';

const EntrySchema = v.looseObject({
  type: v.optional(v.string()),
  command: TextsSchema,
  environment: v.optional(v.unknown()),
});

/** OpenCode writes `{env:NAME}` where the others write `${NAME}`, in any text of an entry. */
function respelled<T>(entry: T, variable: RegExp, spelling: (name: string) => string): T {
  return JSON.parse(JSON.stringify(entry ?? null).replace(variable, (_, name) => spelling(name)));
}

function parse(entry: unknown): McpServer | undefined {
  const result = v.safeParse(
    EntrySchema,
    respelled(entry, /\{env:(\w+)\}/g, (name) => `\${${name}}`),
  );
  if (!result.success) return UNREADABLE;
  const {
    type: _,
    command: [command, ...args],
    environment: env,
    ...rest
  } = result.output;
  return parseServer({ ...rest, command, args, env });
}

function format(server: McpServer): Record<string, unknown> {
  const {
    command,
    args,
    cwd,
    url,
    env: environment,
    headers,
  } = respelled(server, /\$\{(\w+)\}/g, (name) => `{env:${name}}`);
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
  whyUnsupported(_, server): string | undefined {
    if (!['stdio', 'http'].includes(server.transport))
      return server.transport === 'sse' ? 'it uses SSE' : 'its type is unknown';
    return /\$\{\w+:-/.test(JSON.stringify(server)) ? 'a variable has a default' : undefined;
  },
  whyNotPortable: (server) =>
    /\{(file|env):/.test(JSON.stringify(server))
      ? 'a value has "{file:" or "{env:", which OpenCode alone fills in'
      : undefined,
};
