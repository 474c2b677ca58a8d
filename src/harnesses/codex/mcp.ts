import * as v from 'valibot';
import {
  BEARER,
  type McpServer,
  type McpSupport,
  namesVariable,
  PairsSchema,
  parseServer,
  TextsSchema,
  UNREADABLE,
  VARIABLE,
  variable,
  whyNotPlainServer,
  withoutEmpty,
} from '../../core/harness/mcp';
import { folders } from './folders';

/** Codex expands no `${NAME}`. It has separate keys that name the variables to pass on. */

type Pairs = [string, string][];

const EntrySchema = v.looseObject({
  env: PairsSchema,
  headers: PairsSchema,
  env_vars: TextsSchema,
  http_headers: PairsSchema,
  env_http_headers: PairsSchema,
  bearer_token_env_var: v.optional(v.string()),
});

function parse(entry: unknown): McpServer | undefined {
  const result = v.safeParse(EntrySchema, entry);
  if (!result.success) return UNREADABLE;
  const { env, headers, env_vars, http_headers, env_http_headers, bearer_token_env_var, ...rest } = result.output;
  return parseServer({
    ...rest,
    env: { ...Object.fromEntries(env_vars.map((name) => [name, variable(name)])), ...env },
    headers: {
      ...headers,
      ...http_headers,
      ...Object.fromEntries(Object.entries(env_http_headers).map(([name, from]) => [name, variable(from)])),
      ...(bearer_token_env_var && { Authorization: `Bearer ${variable(bearer_token_env_var)}` }),
    },
  });
}

function format({ transport, command, args, cwd, url, env, headers }: McpServer): Record<string, unknown> {
  const variablesIn = (table: Record<string, string>): Pairs =>
    Object.entries(table).flatMap(([key, value]): Pairs => (VARIABLE.test(value) ? [[key, value.slice(2, -1)]] : []));
  const literalsIn = (table: Record<string, string>): object =>
    Object.fromEntries(Object.entries(table).filter(([, value]) => !namesVariable(value)));
  if (transport === 'stdio') {
    return withoutEmpty({ command, args, cwd, env_vars: variablesIn(env).map(([key]) => key), env: literalsIn(env) });
  }
  return withoutEmpty({
    url,
    bearer_token_env_var: BEARER.exec(headers.Authorization ?? '')?.[1],
    http_headers: literalsIn(headers),
    env_http_headers: Object.fromEntries(variablesIn(headers)),
  });
}

function buildsValues({ env, headers }: McpServer): boolean {
  const renames = Object.entries(env).some(([key, value]) => namesVariable(value) && value !== variable(key));
  const composes = Object.entries(headers).some(
    ([name, value]) =>
      namesVariable(value) && !VARIABLE.test(value) && !(name === 'Authorization' && BEARER.test(value)),
  );
  return renames || composes;
}

export const CODEX_MCP: McpSupport = {
  userFile: () => folders().settings,
  projectFile: '.codex/config.toml',
  key: 'mcp_servers',
  parse,
  format,
  whyUnsupported: (_, server) =>
    whyNotPlainServer(server) ?? (buildsValues(server) ? 'a value is built from a variable' : undefined),
};
