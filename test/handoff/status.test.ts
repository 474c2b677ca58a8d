import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readHandoffStatus } from '../../src/features/handoff/status';
import { readParity } from '../../src/features/parity/survey';
import { HARNESSES } from '../../src/harnesses/list';
import { listing, write } from '../support/world';
import { FILE, FIRST, makeClones } from './clones';

test('what the dashboard shows is read with no remote and no write', () => {
  const { a, base, home, remote, workspace, git, edit } = makeClones();
  vi.stubEnv('HOME', home);
  for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'PI_CODING_AGENT_DIR', 'XDG_CONFIG_HOME'])
    vi.stubEnv(name, '');
  onTestFinished(() => void vi.unstubAllEnvs());
  fs.rmSync(remote, { recursive: true });
  write(home, { '.claude/skills/review/SKILL.md': 'x', '.codex/config.toml': '=' });
  const status = () => readHandoffStatus(a, workspace);
  const before = listing(base, /^$/);
  expect(readHandoffStatus(home, workspace)).toBeNull();
  expect(status()).toMatchObject({ path: join(a, FILE), text: FIRST, saved: true, pushed: true, failure: null });
  expect(readParity(HARNESSES, a, workspace)).toMatchObject({
    rows: [{ kind: 'skill', name: 'review', states: { pi: 'missing', claude: 'present', codex: 'missing' }, note: '' }],
    warnings: [expect.stringContaining('config.toml is not valid TOML')],
  });
  expect(listing(base, /^$/)).toEqual(before);
  edit(a, (text) => `${text}- more\n`);
  expect(status()).toMatchObject({ saved: false, updatedAt: Date.UTC(2026, 0, 5, 10) });
  git(a, 'commit', '-qam', 'More');
  expect(status()).toMatchObject({ saved: true, pushed: false });
});

test.for(['3/4/2026', '3-4-2026'])('the time %s is named as ambiguous, and gives no age', async (date) => {
  const { a, edit, run } = makeClones();
  edit(a, (text) => text.replace(/Updated: .*/, `Updated: ${date}`));
  for (const verb of ['show', 'check']) {
    const { stdout } = await run(['handoff', verb], { cwd: a });
    expect(stdout).toContain(`${date} can mean 2026-03-04 or 2026-04-03`);
    expect(stdout).toContain('of unknown age');
  }
});
