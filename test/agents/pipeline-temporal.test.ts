import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { expect, test } from 'vitest';
import { CLASHING, expectClashResolved, holdAt, makeProject, statuses, story } from '../pipeline/project';
import { needs } from '../support/needs';
import { sh } from '../support/recorded';
import { CLI, isRunning, read, write } from '../support/world';
import { makeShop } from './pipeline-shop';
import { PROGRAMS, UNATTENDED } from './programs';

type Shop = Awaited<ReturnType<typeof makeShop>>;

/** For polls that start a process through a long wait. */
const SELDOM = { interval: 2000 };

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

async function freePort() {
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');
  return port;
}

function background(shop: Shop, argv: string[], env = {}) {
  const started = shop.start(argv, { env });
  shop.onCleanup(() => started.child.kill('SIGTERM') && started.done);
  return started;
}

/** A real server on loopback, with the namespace `shop`. The SDK is among npm's global packages, and no variable points to it. */
async function startTemporal(shop: Shop) {
  const [port, metrics] = [await freePort(), await freePort()];
  const [temporal, address] = [join(PROGRAMS, '.tools/bin/temporal'), `127.0.0.1:${port}`];
  const flags =
    `--headless --ip 127.0.0.1 --port ${port} --metrics-port ${metrics} -n shop --db-filename ${shop.base}/temporal.db`.split(
      ' ',
    );
  const serve = () =>
    background(shop, [temporal, 'server', 'start-dev', ...flags], { TEMPORAL_VERSION_CHECK_DISABLED: '1' });
  const server = serve();
  const tool = (...args: string[]) => shop.exec([temporal, ...args, '--address', address, '-n', 'shop']);
  await expect.poll(async () => (await tool('workflow', 'list')).code).toBe(0);
  write(shop.home, { '.npmrc': `prefix=${shop.home}/npm\n` });
  mkdirSync(join(shop.home, 'npm/lib'), { recursive: true });
  symlinkSync(join(PROGRAMS, 'node_modules'), join(shop.home, 'npm/lib/node_modules'));
  Object.assign(shop.env, {
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: 'shop',
  });
  /** How often the server was asked for this. */
  async function requests(operation: string) {
    const lines = (await (await fetch(`http://127.0.0.1:${metrics}/metrics`)).text()).split('\n');
    const counted = new RegExp(`^service_requests\\{.*operation="${operation}".*service_name="frontend".* (\\d+)$`);
    return lines.reduce((sum, line) => sum + Number(counted.exec(line)?.[1] ?? 0), 0);
  }
  return { port, server, serve, requests };
}

/** It has a workspace of its own, and knows nothing of the project. */
function startWorker(shop: Shop, name: string, config = {}, ...flags: string[]) {
  const root = join(shop.base, name);
  const prices = { claude: { input: 3, output: 15 }, codex: { input: 3, output: 15 } };
  write(root, { 'config.json': JSON.stringify({ args: UNATTENDED, prices, ...config }) });
  shop.onCleanup(() => shop.run(['-w', root, 'stop', '--all']));
  const agents = async () => (await shop.json(['-w', root, 'status'])).agents;
  return { ...background(shop, [process.execPath, CLI, '-w', root, 'worker', ...flags]), root, agents };
}

test('two workers share only a remote, with files of Git LFS, and one is killed mid-step', async () => {
  const files = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
  const world = makeProject([story('A'), story('B')], {}, files);
  const [shop, hold] = [world as unknown as Shop, join(world.base, 'hold')];
  world.setScript({
    'A-implement': {
      sh: `${holdAt(hold)}; grep given old.bin && mkdir src && echo ok > src/A && echo large > new.bin`,
    },
    'B-tests': { sh: '' },
  });
  const user = (line: string) => sh(world, world.project, line).trimEnd();
  user(`git lfs install; echo given > old.bin; git add -A; git commit -qm Large
    git init -q --bare ../remote.git; git remote add origin "file://$PWD/../remote.git"
    printf '#!/bin/sh\ncut -d" " -f3 >> ${world.base}/pushed' > .git/hooks/pre-push`);
  const { requests } = await startTemporal(shop);
  const workers = [startWorker(shop, 'one'), startWorker(shop, 'two')];
  await world.begin('--engine', 'temporal', '--push', '--max-attempts', '1');

  // A worker's agent dies with it.
  await expect.poll(() => existsSync(hold)).toBe(true);
  const name = 'g1-A-implement-1';
  const [victim, other] = existsSync(join(workers[0].root, 'agents', name)) ? workers : workers.toReversed();
  const { pid } = (await victim.agents()).find((agent) => agent.name === name);
  victim.child.kill('SIGKILL');
  await expect.poll(() => isRunning(pid)).toBe(false);

  // The other takes the step over, and the result is the same.
  const run = await world.resumeToEnd();
  expect([statuses(run), run.pushed.ok]).toEqual([{ A: 'passed 1', B: 'skipped 1' }, true]);
  expect(world.subjects()).toEqual(['A: tests for Story A', 'A: Story A']);
  expect(await other.agents()).toContainEqual(expect.objectContaining({ name, status: 'done' }));
  const agents = [...(await victim.agents()), ...(await other.agents())];
  expect(run.cost).toBeCloseTo(agents.reduce((sum, { cost }) => sum + cost, 0));
  expect(read(run.retro)).toContain('B needs a person');

  // Temporal Cloud bills these. Their number follows the steps, and not the time that the run stood still.
  expect(await requests('QueryWorkflow')).toBeGreaterThan(0);
  expect(await requests('QueryWorkflow')).toBeLessThan(20);

  // Only the branch is left on the remote, and the user's pre-push hook ran for that alone.
  expect(user('git -C ../remote.git for-each-ref --format="%(refname)"')).toBe('refs/heads/agent-loop/1');
  expect(read(world.base, 'pushed')).toBe('refs/heads/agent-loop/1\n');
  const left = workers.flatMap(({ root }) => readdirSync(join(root, 'worktrees')));
  expect(new Set(left)).toEqual(new Set(['.checks', '.lock']));

  // The work can be had from the worker, and here without the remote.
  await world.json(['-w', other.root, 'branch', name, 'mine']);
  expect(read(other.root, 'worktrees/mine/src/A')).toBe('ok\n');
  expect(user('rm -r ../remote.git; git switch -q agent-loop/1; cat new.bin')).toBe('large');
});

test('a parallel run loses a worker, resolves its conflicts, and keeps its cost limit', async () => {
  const world = makeProject(CLASHING.stories);
  const [hold, remote] = ['hold', 'remote.git'].map((name) => join(world.base, name));
  world.git(world.base, 'init', '-q', '--bare', remote);
  world.git(world.project, 'remote', 'add', 'origin', remote);
  world.setScript({ ...CLASHING.script(world.project), 'A-review': { sh: `${holdAt(hold)}; true` } });
  const shop = world as unknown as Shop;
  await startTemporal(shop);
  const workers = ['one', 'two'].map((name) => startWorker(shop, name, {}, '--slots', '3'));
  await world.begin('--engine', 'temporal', '--parallel', '3', '--max-cost', '0.16');
  await expect.poll(() => existsSync(hold)).toBe(true);
  workers.find(({ root }) => existsSync(join(root, 'agents/g1-A-review-1'))).child.kill('SIGKILL');

  const stopped = await world.resumeToEnd();
  expect(stopped.stop?.code, JSON.stringify(stopped)).toBe('max_cost');
  expect(stopped.cost).toBeLessThan(0.18);
  await expectClashResolved(world, await world.resumeToEnd('--max-cost', '9'));
});

test('a sandboxed run reaches a server that asks for a client certificate, is cancelled, and outlasts a killed server', async () => {
  needs('openssl');
  needs('bwrap');
  let isHeld = true;
  const shop = await makeShop(['double'], (prompt) => {
    if (prompt.includes('# Your task')) return isHeld ? 'sleep 600' : 'true';
  });
  const { port, server, serve } = await startTemporal(shop);
  const openssl = (name: string, more: string) =>
    `openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`;
  const signed = '-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost';
  expect((await shop.exec(['sh', '-ec', `${openssl('ca', '')}; ${openssl('own', signed)}`])).code).toBe(0);
  const [ca, cert, key] = ['ca.pem', 'own.pem', 'own.key'].map((name) => join(shop.base, name));
  const files = { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
  const front = createTlsServer({ ...files, requestCert: true, ALPNProtocols: ['h2'] }, (socket) => {
    const back = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('error', () => back.destroy())
      .pipe(back)
      .pipe(socket);
  });
  const address = `localhost:${await listen(front)}`;
  shop.onCleanup(() => front.close());
  const start = [...shop.goal, '--engine', 'temporal', '--ladder', 'pi', '--sandbox', 'bwrap', '--env', 'PI_OFFLINE'];

  // It needs the certificate, and a namespace that exists.
  shop.configure({ temporal: { address, tls: { ca } } });
  expect(await shop.refusal(start)).toMatchObject({ code: 'temporal_unreachable' });
  const temporal = { address, tls: { ca, cert, key } };
  shop.configure({ temporal });
  expect((await shop.refusal([...start, '--namespace', 'other'])).message).toMatch(/other.*not found/);

  // The run waits for a worker, and cancel ends its agent there.
  expect((await shop.run(start)).stdout).toContain('No worker serves mission-control yet');
  const worker = startWorker(shop, 'one', { temporal, sandbox: { read: [PROGRAMS] } });
  await expect.poll(() => shop.model.requests.at(-1)?.prompts.join()).toContain('# Your task');
  const shown = () => shop.json(['goal', 'show', '1']);
  await expect.poll(shown, SELDOM).toMatchObject({ engine: 'temporal', stories: [{ stage: 'implement' }] });
  expect(await shop.json(['goal', 'cancel', '1'])).toMatchObject({ outcome: 'cancelled', stop: null });
  await expect.poll(worker.agents, SELDOM).toMatchObject([{ status: 'stopped' }, { status: 'done' }]);

  // Once resumed, it outlasts a killed server.
  isHeld = false;
  await shop.json(['goal', 'resume', '1']);
  await expect.poll(() => existsSync(join(worker.root, 'agents/g1-double-implement-1-r1'))).toBe(true);
  server.child.kill('SIGKILL');
  await server.done;
  serve();
  await expect.poll(shown, SELDOM).toMatchObject({ outcome: 'satisfied' });
  expect(shop.git(shop.project, 'rev-list', '--count', 'main..agent-loop/1')).toBe('2');
  worker.child.kill('SIGINT');
  expect(await worker.done).toMatchObject({ code: 0, stdout: expect.stringContaining('has ended') });
});

test('with no SDK, or no remote, it is refused with what to do', async () => {
  const shop = await makeShop(['double']);
  shop.env.TEMPORAL_ADDRESS = shop.model.url.replace('http://', '');
  for (const args of [['worker'], [...shop.goal, '--engine', 'temporal']])
    expect((await shop.refusal(args)).hint).toMatch(/npm install -g .*@temporalio\/worker/);
  shop.git(shop.project, 'remote', 'remove', 'origin');
  expect(await shop.refusal([...shop.goal, '--engine', 'temporal'])).toMatchObject({ code: 'no_remote' });
  expect(existsSync(join(shop.workspace, 'runs'))).toBe(false);
});
