import * as fs from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { isSameSkill } from '../../src/features/parity/survey';
import { listing, makeWorld, read, write } from '../support/world';

const skill = (text: string) => `---\nname: x\ndescription: >\n  ${text}\n---\n`;
const variable = (name: string) => `\${${name}}`;
const cells = ({ rows }) => Object.fromEntries(rows.map((row) => [row.name, `${row.pi} ${row.claude} ${row.codex}`]));
const outside = () => makeWorld({ PI_WORKSPACE_ROOT: '' });

test('--fix adds what is missing, keeps the rest, prints no secret, and then changes nothing', async () => {
  const { home, run, json } = outside();
  const toml = '# mine\nmodel = "m" # why\n\n[mcp_servers.both]\ncommand = "other"\n';
  const mcpServers = {
    db: { command: 'db', args: ['--key', 'SECRET'], env: { KEY: 'SECRET', PASSED: variable('PASSED') } },
    docs: { type: 'http', url: 'http://127.0.0.1:1/SECRET', headers: { Authorization: `Bearer ${variable('TOKEN')}` } },
    old: { type: 'sse', url: 'http://127.0.0.1:1/' },
    both: { command: 'both' },
    own: { command: 'own' },
  };
  write(home, {
    '.claude.json': JSON.stringify({ mcpServers }),
    '.codex/config.toml': toml,
    '.claude/skills/review/SKILL.md': skill('Review'),
  });
  const before = listing(home);
  const asked = await run(['parity', '--fix']);
  expect([asked.code, listing(home)]).toEqual([1, before]);
  const fixed = await json(['parity', '--fix', '--yes', '--only', 'own=claude']);
  expect(asked.stderr + JSON.stringify(fixed)).not.toContain('SECRET');
  expect(cells(fixed)).toEqual({
    review: 'present present present',
    db: 'present present present',
    docs: 'present present present',
    old: 'unsupported present unsupported',
    both: 'present present different',
    own: 'exempt present exempt',
  });
  const written = read(home, '.codex/config.toml');
  expect([written.startsWith(toml), fixed.backups.map((path) => read(path))]).toEqual([true, [toml]]);
  expect(parse(written).mcp_servers).toEqual({
    both: { command: 'other' },
    db: { command: 'db', args: ['--key', 'SECRET'], env: { KEY: 'SECRET' }, env_vars: ['PASSED'] },
    docs: { url: mcpServers.docs.url, bearer_token_env_var: 'TOKEN' },
  });
  expect(fs.readlinkSync(join(home, '.agents/skills'))).toBe(join(home, '.claude/skills'));
  const once = listing(home);
  expect((await json(['parity', '--fix', '--only', 'own=claude'])).changes).toEqual([]);
  expect(listing(home)).toEqual(once);
});

test('the config chooses the source, the folder and what is for one harness, in folders that variables move', async () => {
  const { base, json, configure } = makeWorld();
  const env = { CLAUDE_CONFIG_DIR: join(base, 'c'), CODEX_HOME: join(base, 'x'), PI_CODING_AGENT_DIR: join(base, 'p') };
  write(base, {
    'x/config.toml': '[mcp_servers.db]\ncommand = "db"\n',
    'mine/all/SKILL.md': skill('All'),
    'mine/solo/SKILL.md': skill('Solo'),
    'x/skills/all/SKILL.md': skill('Older'),
  });
  configure({ parity: { source: 'codex', skills: join(base, 'mine'), only: { solo: 'pi' } } });
  expect(cells(await json(['parity', '--fix', '--yes'], { env }))).toEqual({
    all: 'present present different',
    solo: 'present exempt exempt',
    db: 'present present present',
  });
  expect(JSON.parse(read(base, 'c/.claude.json')).mcpServers).toEqual({ db: { type: 'stdio', command: 'db' } });
  expect([read(base, 'p/skills/solo/SKILL.md'), read(base, 'c/skills/solo/SKILL.md')]).toEqual([skill('Solo'), null]);
});

test('settings that do not parse stop the fix before anything is written', async () => {
  const { home, refusal } = outside();
  write(home, { '.claude.json': '{"mcpServers":{"db":{"command":"db"}}}', '.codex/config.toml': 'key = "SECRET' });
  const before = listing(home);
  expect(await refusal(['parity', '--fix', '--yes'])).toMatchObject({ code: 'bad_settings', exit: 1 });
  expect(listing(home)).toEqual(before);
});

test("a project's items stay in the project, and its skills table becomes an index", async () => {
  const { home, repo, json } = outside();
  const cwd = repo({
    '.mcp.json': '{"mcpServers":{"db":{"command":"db"}}}',
    '.claude/skills/deploy/SKILL.md': skill('Ship | it'),
    'AGENTS.md': '# App\n\n| Skill | Use |\n|---|---|\n| gone | stale |\n\nThe end.\n',
  });
  await json(['parity', '--fix', '--index', '--yes'], { cwd });
  expect(listing(home)).toEqual({});
  expect(fs.readlinkSync(join(cwd, '.agents/skills'))).toBe('../.claude/skills');
  expect(read(cwd, '.pi/mcp.json')).toContain('"db"');
  expect(read(cwd, 'AGENTS.md')).toMatch(
    /^# App\n\n<!--.*\n\| deploy \| Ship \\\| it \|[^\n]*\n\n<!--[^\n]*\n\nThe end.\n$/s,
  );
  expect(read(cwd, 'AGENTS.md')).not.toContain('stale');
  expect((await json(['parity', '--index'], { cwd })).changes).toEqual([]);
});

test("the index has a skill's description that is no text to YAML", async () => {
  const { json, repo } = makeWorld();
  const cwd = repo({
    '.claude/skills/deploy/SKILL.md': '---\ndescription: Use when: we ship\n---\n',
    'AGENTS.md': '# App\n',
  });
  await json(['parity', '--index', '--yes'], { cwd });
  expect(read(cwd, 'AGENTS.md')).toContain('| deploy | Use when: we ship |');
});

test("the index has each skill's description, however its front matter was saved", async () => {
  const { json, repo } = makeWorld();
  const fronts = {
    spaces: '---\nname:\u00a0x\ndescription:\u00a0>\n\u00a0\u00a0We ship\n---\n',
    beside: '---\nname: Use when: x\ndescription: >\n  We ship\n---\n',
    hint: '---\nargument-hint: [a] [b]\ndescription: "We ship"\n---\n',
    blank: '\n---\ndescription: We ship\n---\n',
  };
  const files = Object.entries(fronts).map(([name, text]) => [`.claude/skills/${name}/SKILL.md`, text]);
  const cwd = repo({ ...Object.fromEntries(files), 'AGENTS.md': '# App\n' });
  await json(['parity', '--index', '--yes'], { cwd });
  const rows = read(cwd, 'AGENTS.md').split('\n');
  expect(rows.filter((row) => row.includes('SKILL.md') && !row.includes('| We ship |'))).toEqual([]);
});

test('skills differ by the last byte of a large file', () => {
  const { base } = makeWorld();
  write(base, { 'a/data': `${'x'.repeat(3_000_000)}a`, 'b/data': `${'x'.repeat(3_000_000)}b` });
  expect(isSameSkill(join(base, 'a'), join(base, 'b'))).toBe(false);
});
