import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { listing, makeWorld, read, write } from '../support/world';
import { QUIET_OPENCODE } from './programs';

const program = (name: string) => resolve(import.meta.dirname, 'programs/node_modules/.bin', name);

const SERVER = `require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: {}, serverInfo: { name: 'x', version: '1' } };
  const answer = method === 'initialize' ? { result: hello } : { error: { code: -32601, message: 'unknown' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;
const QUIET_CODEX = '# mine\ncheck_for_update_on_startup = false\n\n[analytics]\nenabled = false\n';

function scratchHome() {
  const world = makeWorld({
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
  });
  Object.assign(world.env, { CLAUDE_CONFIG_DIR: join(world.home, 'claude'), CODEX_HOME: join(world.home, 'codex') });
  write(world.home, { 'server.cjs': SERVER, 'codex/config.toml': QUIET_CODEX });
  const ask = async (name: string, ...args: string[]) => {
    const { code, stdout, stderr } = await world.exec([program(name), ...args]);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return { ...world, ask, server: join(world.home, 'server.cjs') };
}

test('Codex lists the servers that it got from Claude Code, and a second run changes nothing', async () => {
  const { home, json, ask, server, onCleanup } = scratchHome();
  const http = createServer((_, response) => response.writeHead(404).end()).listen(0, '127.0.0.1');
  onCleanup(() => http.close());
  await once(http, 'listening');
  await ask('claude', 'mcp', 'add', '-s', 'user', 'notes', '-e', 'KEY=made-up', '--', process.execPath, server);
  const url = `http://127.0.0.1:${http.address().port}/mcp`;
  const headers = { Authorization: `Bearer \${TOKEN}`, 'X-Team': 'a', 'X-Key': `\${KEY}` };
  await ask('claude', 'mcp', 'add-json', '-s', 'user', 'docs', JSON.stringify({ type: 'http', url, headers }));
  await json(['parity', '--fix', '--yes']);
  const fixed = listing(home);
  await json(['parity', '--fix', '--yes']);
  expect(listing(home)).toEqual(fixed);
  const transportOf = async (name: string) => JSON.parse(await ask('codex', 'mcp', 'get', name, '--json')).transport;
  expect(await transportOf('docs')).toMatchObject({
    url,
    bearer_token_env_var: 'TOKEN',
    http_headers: { 'X-Team': 'a' },
    env_http_headers: { 'X-Key': 'KEY' },
  });
  expect(JSON.parse(await ask('codex', 'mcp', 'list', '--json'))).toMatchObject([
    { name: 'docs' },
    { name: 'notes', transport: { command: process.execPath, args: [server], env: { KEY: 'made-up' } } },
  ]);
});

test('Claude Code lists the server that it got from Codex, and connects to it', async () => {
  const { base, home, json, ask, server } = scratchHome();
  write(home, { 'claude/.claude.json': JSON.stringify({ projects: { [base]: { hasTrustDialogAccepted: true } } }) });
  await ask('codex', 'mcp', 'add', 'notes', '--', process.execPath, server);
  await json(['parity', '--fix', '--yes', '--source', 'codex']);
  expect(await ask('claude', 'mcp', 'list')).toMatch(/^notes: .*server\.cjs.* Connected/m);
});

test("Codex lists a trusted project's server", async () => {
  const { home, repo, json, exec, server } = scratchHome();
  const cwd = repo({ '.mcp.json': JSON.stringify({ mcpServers: { notes: { command: 'node', args: [server] } } }) });
  write(home, { 'codex/config.toml': `${QUIET_CODEX}\n[projects."${cwd}"]\ntrust_level = "trusted"\n` });
  await json(['parity', '--fix', '--yes'], { cwd });
  const { stdout } = await exec([program('codex'), 'mcp', 'list', '--json'], { cwd });
  expect(JSON.parse(stdout)).toMatchObject([{ name: 'notes' }]);
});

test('OpenCode, once it is installed, gets the server and has the skill of Claude Code', async () => {
  const { base, home, env, json, ask, server } = scratchHome();
  Object.assign(env, QUIET_OPENCODE, { CLAUDE_CONFIG_DIR: undefined, KEY: 'made-up' });
  const notes = { command: process.execPath, args: [server], env: { KEY: `\${KEY}` } };
  write(home, {
    '.claude.json': JSON.stringify({ mcpServers: { notes } }),
    '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies up.\n---\n',
  });
  await json(['parity', '--fix', '--yes']);
  expect(read(home, '.config/opencode/opencode.json')).toBeNull();

  symlinkSync(program('opencode'), join(base, 'opencode'));
  env.PATH = `${base}:${env.PATH}`;
  await json(['parity', '--fix', '--yes']);
  expect(read(home, '.config/opencode/opencode.json')).toContain('{env:KEY}');
  expect(await ask('opencode', 'mcp', 'list')).toMatch(/notes.*connected/);
  expect((await json(['parity'])).rows.map(({ opencode }) => opencode)).toEqual(['present', 'present']);
});
