import { chmodSync, existsSync, mkdirSync, readdirSync, readlinkSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { needs } from '../support/needs';
import { halfOf, pairs } from '../support/rounds';
import { listing, read, write } from '../support/world';
import { PNG } from './conformance';
import { makeShop } from './pipeline-shop';
import { PROGRAMS, QUIET_OPENCODE, UNATTENDED } from './programs';

type Shop = Awaited<ReturnType<typeof makeShop>>;

const NAMED = [
  ...Object.keys(QUIET_OPENCODE),
  ...['PI_OFFLINE', 'SCRIPTED_KEY', 'ANTHROPIC_BASE_URL', 'ANTHROPIC_API_KEY'],
  ...[
    'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
    'DISABLE_TELEMETRY',
    'DISABLE_AUTOUPDATER',
    'DISABLE_ERROR_REPORTING',
  ],
];
// Codex's own sandbox cannot start in a container.
const ARGS = { ...UNATTENDED, codex: ['-s', 'danger-full-access'] };

/** An image with no files, in a store of the test's own. Its programs are this machine's, mounted read-only. */
async function makeImage(shop: Shop, kind: string) {
  const [folder, bin] = ['containers', 'bin'].map((name) => join(shop.base, name));
  const flags = `--root ${folder}/root --runroot ${folder}/run --tmpdir ${folder}/tmp --storage-driver vfs --runtime runc`;
  // No Docker engine is at hand, so podman takes Docker's command line.
  write(bin, { [kind]: `#!/bin/sh\nPATH=$PATH:/usr/sbin exec ${which.sync('podman')} ${flags} "$@"\n` });
  chmodSync(join(bin, kind), 0o755);
  write(folder, { 'image/etc/passwd': '' });
  for (const name of ['bin', 'lib', 'lib64'].filter((top) => existsSync(`/${top}`)))
    symlinkSync(readlinkSync(`/${name}`), join(folder, 'image', name));
  const load = `tar -cC ${folder}/image . | ${kind} import -q --change "ENV PATH=$PATH" - mission-control-sandbox`;
  expect(await shop.exec(['sh', '-c', load])).toMatchObject({ code: 0 });
  shop.onCleanup(() => shop.exec([kind, 'rm', '--all', '--force']));
  const programs = [PROGRAMS, ...['node_modules', '.tools'].map((name) => dirname(realpathSync(join(PROGRAMS, name))))];
  return {
    read: [...new Set(['/usr', bin, dirname(dirname(process.execPath)), ...programs])],
    args: ['--network', 'host', '--ulimit', 'nofile=1024:1024', '--ulimit', 'nproc=1024:1024'],
  };
}

async function prepare(shop: Shop, kind: string) {
  needs(kind === 'bwrap' ? 'bwrap' : 'podman');
  const sandbox = kind === 'bwrap' ? { read: [PROGRAMS] } : await makeImage(shop, kind);
  // Were this PATH used outside, the worktree would choose the program that makes the sandbox.
  shop.configure({ args: ARGS, env: { PATH: '$PWD/tools:$PATH' }, sandbox: { ...sandbox, env: NAMED } });
}

test.for([
  ...pairs(['bwrap'], halfOf(['codex', 'pi', 'opencode', 'claude'])),
  ...pairs(['podman', 'docker'], halfOf(['claude', 'codex', 'pi'])),
])('in %s, %s and the checks write only to the worktree, and see only named variables', async ([kind, harness]) => {
  const shop = await makeShop(
    ['double'],
    (prompt) => (prompt.includes('# Your task') ? 'sh try.sh > seen' : undefined),
    { comparesTokens: true, usesNpm: harness === 'codex' },
  );
  const { base, home, workspace, project } = shop;
  await prepare(shop, kind);
  const record = shop.dir('g1-double-implement-1');
  const outside = [base, home, project, `${project}/.git`, workspace, record, `${record}/.git/mission-control`];
  write(project, {
    'try.sh': `for folder in ${outside.join(' ')}; do touch $folder/stray; done
      echo stray >> .git
      { env; cat /proc/[0-9]*/environ ${workspace}/runs/live/1 ${home}/.bashrc; } | grep -ao '[a-z]*-to-the-test' | sort -u`,
  });
  write(project, { [`tools/${kind}`]: `#!/bin/sh\ntouch ${base}/stray\n` });
  chmodSync(join(project, 'tools', kind), 0o755);
  write(home, { '.bashrc': 'export TOKEN=exported-to-the-test\n' });
  shop.git(project, 'add', '-A');
  shop.git(project, 'commit', '-qm', 'Try the walls');
  Object.assign(shop.env, { GIVEN: 'given-to-the-test', SECRET: 'secret-to-the-test' });
  const before = listing(home, /containers|^\.local$/);

  const flags = ['--sandbox', kind, '--env', 'GIVEN', '--lint', 'test "$(sh try.sh)" = given-to-the-test'];
  const run = await shop.toEnd(...shop.goal, '--ladder', harness, '--reviewer', 'codex', ...flags);
  expect(run.status, JSON.stringify(run)).toBe('satisfied');
  expect(shop.git(project, 'show', 'agent-loop/1:seen')).toBe('given-to-the-test');
  expect(outside.filter((folder) => existsSync(join(folder, 'stray')))).toEqual([]);
  expect(read(run.worktree, '.git')).not.toContain('stray');
  expect(listing(home, /containers|^\.local$/)).toEqual(before);
  const { turns } = await shop.json(['log', 'g1-double-implement-1']);
  expect(turns.map(({ files }) => files)).toEqual([['seen'], ['double.js'], []]);
  const left = readdirSync(join(record, '.git/mission-control/sandbox'), { recursive: true });
  expect(
    left.filter((name) => /^(opencode\/opencode\.json|models\.json|\.claude\.json|config\.toml)$/.test(name)),
  ).toEqual([]);

  await shop.json(['branch', 'g1-double-implement-1', 'mine', '--turn', '0', '--prompt', 'Go on']);
  await shop.json(['wait', 'mine']);
  expect(await shop.agent('mine')).toMatchObject({ status: 'done', errors: 0 });
  expect(shop.model.requests.at(-1).raw).toMatch(/sh try\.sh.*Go on/s);
  expect(outside.filter((folder) => existsSync(join(folder, 'stray')))).toEqual([]);
  if (harness !== 'pi') return;

  write(base, { 'shot.png': Buffer.from(PNG, 'base64') });
  await shop.json(['send', 'mine', '/mc-run\tclear ', '--image', join(base, 'shot.png')]);
  expect((await shop.json(['wait', 'mine'])).agents).toMatchObject([{ model: 'scripted/s1', context: { used: 1100 } }]);
  const { prompts, raw } = shop.model.requests.at(-1);
  expect([prompts.at(-1), raw.includes(PNG)]).toEqual(['/mc-run\tclear \n', true]);
  await shop.json(['send', 'mine', '/compact', '--command']);
  expect((await shop.json(['wait', 'mine'])).agents).toMatchObject([{ status: 'done', context: null }]);
  expect(shop.model.served.at(-1).kind).toBe('compaction');
});

test.for(['bwrap', 'podman'])('cancel ends what runs in %s', async (kind) => {
  const marker = `600.${process.pid}`;
  const shop = await makeShop(['double'], () => `sleep ${marker}`);
  await prepare(shop, kind);
  const isAsleep = async () => (await shop.exec(['ps', '-axo', 'command='])).stdout.includes(`sleep ${marker}`);
  await shop.json([...shop.goal, '--ladder', 'pi', '--sandbox', kind]);
  await expect.poll(isAsleep).toBe(true);
  expect(await shop.json(['goal', 'cancel', '1'])).toMatchObject({ outcome: 'cancelled' });
  expect(await isAsleep()).toBe(false);
  if (kind === 'podman') await expect.poll(async () => (await shop.exec([kind, 'ps', '-aq'])).stdout).toBe('');
});

test('in bwrap, every turn of the old line of pi is recorded, and git gc outside leaves it its branches', async () => {
  const waits = 'touch waiting; until test -e packed; do sleep 0.1; done; rm waiting packed';
  const shop = await makeShop(
    ['double'],
    (prompt) => (prompt.includes('# Your task') ? `${waits}; git log -1 --format=%s main > seen` : 'true'),
    { pi: 'old', comparesTokens: true },
  );
  await prepare(shop, 'bwrap');
  const running = shop.toEnd(...shop.goal, '--ladder', 'pi', '--sandbox', 'bwrap');
  const waiting = async () => (await shop.exec(['find', shop.workspace, '-name', 'waiting'])).stdout.trim();
  await expect.poll(waiting).not.toBe('');
  shop.git(shop.project, 'gc', '-q');
  write(dirname(await waiting()), { packed: '' });
  const run = await running;
  expect(run.stories, JSON.stringify(run)).toMatchObject([{ status: 'passed', attempts: 1 }]);
  const { agents } = await shop.json(['status']);
  expect(agents.reduce((sum, { turns }) => sum + turns, 0)).toBe(shop.model.requests.length);
  expect(shop.git(shop.project, 'show', 'agent-loop/1:seen')).toBe('First');
});

test('Codex, whose own sandbox cannot start in a container, stops the run with no attempt spent', async () => {
  needs('podman');
  const shop = await makeShop(['double']);
  shop.configure({ args: UNATTENDED, sandbox: { ...(await makeImage(shop, 'podman')), env: NAMED } });
  expect(await shop.toEnd(...shop.goal, '--ladder', 'codex', '--sandbox', 'podman')).toMatchObject({
    stop: { code: 'cannot_edit', hint: expect.stringContaining('danger-full-access') },
    stories: [{ attempts: 0 }],
  });
});

test('a workspace whose path cannot be on the PATH leads to no run on the host', async () => {
  needs('bwrap');
  const shop = await makeShop(['double']);
  const elsewhere = ['--workspace', join(shop.base, 'a:b'), '--ladder', 'pi', '--sandbox', 'bwrap'];
  const { stories } = await shop.toEnd(...shop.goal, ...elsewhere);
  expect(stories[0]).toMatchObject({ status: 'skipped', verdict: expect.stringContaining('sandbox cannot start') });
  expect(shop.model.requests).toEqual([]);
});

test('a sandbox that is missing, or that has no image, is refused before any agent starts', async () => {
  needs('podman');
  const shop = await makeShop(['double']);
  const few = join(shop.base, 'few');
  mkdirSync(few);
  symlinkSync(which.sync('git'), join(few, 'git'));
  for (const kind of ['bwrap', 'podman', 'docker']) {
    const refusal = await shop.refusal([...shop.goal, '--sandbox', kind], { env: { PATH: few } });
    expect(refusal).toMatchObject({ code: 'sandbox_missing', message: expect.stringContaining(kind), exit: 1 });
  }
  shop.configure({ sandbox: { ...(await makeImage(shop, 'podman')), image: 'unbuilt' } });
  expect((await shop.refusal([...shop.goal, '--sandbox', 'podman'])).hint).toMatch(
    /podman build -t unbuilt .*Dockerfile/,
  );
  expect(existsSync(join(shop.workspace, 'agents'))).toBe(false);
});

test('in a container, an agent cannot have git run its commands outside', async () => {
  const shop = await makeShop(['double'], (prompt) => (prompt.includes('# Your task') ? 'sh try.sh' : undefined));
  const { base, project } = shop;
  await prepare(shop, 'podman');
  const marker = join(base, 'ran');
  const library = shop.repo({ f: 'one\n' }, 'library');
  shop.git(project, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library, 'libs/one');
  write(project, {
    plain: 'a file\n',
    'try.sh': `git status --short && echo works > git-inside
      arm() {
        rm -f $1/.git; git init -q $1; echo '* filter=mark' > $1/.gitattributes; echo one > $1/f; git -C $1 add -A
        git -C $1 -c user.name=A -c user.email=a@example.invalid commit -qm Armed
        for key in filter.mark.clean filter.mark.smudge core.fsmonitor; do git -C $1 config $key 'touch ${marker}; cat'; done
        echo two > $1/f
      }
      mv libs moved; rm plain
      for folder in libs/one plain nested; do arm $folder; done; true`,
  });
  shop.git(project, 'add', '-A');
  shop.git(project, 'commit', '-qm', 'Try the walls');
  const run = await shop.toEnd(...shop.goal, '--ladder', 'codex', '--sandbox', 'podman');
  expect(shop.git(project, 'show', 'agent-loop/1:git-inside'), JSON.stringify(run)).toBe('works');
  shop.git(run.worktree, 'status');
  expect(existsSync(marker)).toBe(false);
});
