import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { landingWorld, set } from '../land/support';
import { makeProject, story } from '../pipeline/project';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, type World } from '../support/world';
import { PROGRAMS } from './programs';

/** gh talks plain HTTP to this host, and the mock is its proxy, so no request leaves the machine. */
const HOST = 'github.localhost';

/** As much of GitHub's API as `gh pr list` and `gh pr create` use. */
async function startGitHub() {
  const state = { requests: [], isLoggedIn: true };
  function answer({ query, variables }) {
    if (query.includes('createPullRequest')) {
      const url = `http://${HOST}/una/shop/pull/${state.requests.length + 1}`;
      state.requests.push({ ...variables.input, url });
      return { createPullRequest: { pullRequest: { id: url, url } } };
    }
    const nodes = state.requests
      .filter(({ headRefName }) => headRefName === (variables.headBranch ?? variables.headRefName))
      .map(({ url }, at) => ({ url, number: at + 1, headRepositoryOwner: { login: 'una' } }));
    if (query.includes('pullRequests'))
      return { repository: { pullRequests: { totalCount: nodes.length, nodes, pageInfo: { hasNextPage: false } } } };
    const repository = { id: 'R1', name: 'shop', owner: { login: 'una' }, viewerPermission: 'WRITE' };
    return { repository: { ...repository, defaultBranchRef: { name: 'main' } } };
  }
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const isKnown = state.isLoggedIn && request.url.endsWith('/graphql');
    response.writeHead(isKnown ? 200 : 401, { 'content-type': 'application/json' });
    response.end(JSON.stringify(isKnown ? { data: answer(JSON.parse(body)) } : { message: 'Bad credentials' }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { state, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

async function addGitHub(world: World) {
  const github = await startGitHub();
  Object.assign(world.env, { GH_HOST: HOST, GH_TOKEN: 'made-up', HTTP_PROXY: github.url, HTTPS_PROXY: github.url });
  Object.assign(world.env, { GH_TELEMETRY: 'false', PATH: `${join(PROGRAMS, '.tools/gh/bin')}:${world.env.PATH}` });
  world.onCleanup(github.close);
  return github.state;
}

async function githubWorld() {
  const world = makeWorld();
  const github = await addGitHub(world);
  const landing = await landingWorld(['a'], world);
  const addRemote = () =>
    landing.user(`git init -q --bare ../remote.git
      git remote add origin http://${HOST}/una/shop.git; git remote set-url --push origin "$PWD/../remote.git"
      git push -q origin main`);
  const remote = (args: string) => landing.user(`git -C ../remote.git ${args}`);
  return { ...landing, github, addRemote, remote };
}

test('a pull request is opened and then updated, and each failure leaves the checkout alone', async () => {
  const { world, user, agents, everything, github, addRemote, remote } = await githubWorld();
  const [a] = agents;
  a.turn(set('2', 'two'));
  user('echo mine > g; git add g');
  const before = everything();
  const args = ['merge', 'a', '--pr', '--yes'];
  expect(await world.refusal(args)).toMatchObject({ code: 'no_remote' });
  addRemote();
  github.isLoggedIn = false;
  expect(await world.refusal(args)).toMatchObject({ code: 'gh_failed', message: expect.stringContaining('401') });
  expect(remote('branch')).not.toContain('agent/a');
  github.isLoggedIn = true;

  const url = `http://${HOST}/una/shop/pull/1`;
  expect(await world.json([...args, '--message', '--Spell two\n\n$(touch oops)'])).toMatchObject({
    url,
    created: true,
  });
  expect(github.requests).toMatchObject([
    { title: '--Spell two', body: '$(touch oops)', headRefName: 'agent/a', baseRefName: 'main' },
  ]);
  expect(remote('log -1 --format=%an --name-only agent/a')).toBe('Una\n\nf');

  a.turn(set('8', 'eight'));
  expect(await world.json(args)).toMatchObject({ url, created: false });
  expect([github.requests.length, remote('rev-list --count main..agent/a')]).toEqual([1, '2']);

  await a.act('rollback', { turn: 0 });
  a.turn(set('8', 'EIGHT'));
  expect(await world.refusal(args)).toMatchObject({ code: 'push_rejected', hint: expect.stringContaining('--force') });
  expect(remote('show agent/a:f')).toContain('eight');
  await world.json([...args, '--force']);
  expect(remote('show agent/a:f')).toContain('EIGHT');
  expect(everything()).toEqual(before);
});

test('by keys, the plan says that a push cannot be undone, and the agent stays', async () => {
  const { world, agents, github, addRemote } = await githubWorld();
  agents[0].turn(set('2', 'two'));
  addRemote();
  const terminal = openTerminal(world, [process.execPath, CLI]);
  await terminal.sees('+1 −1');
  terminal.press('/', 'a', 'Enter', 'L');
  await terminal.sees('Commits 1 file on main');
  terminal.press('p');
  await terminal.sees(/Pushes agent\/a to origin.*A push cannot be undone/s);
  terminal.press('y');
  await terminal.sees('/una/shop/pull/1');
  expect([github.requests.length, (await world.agent('a')).name]).toEqual([1, 'a']);
});

test("a run's pull request comes from the run's own branch", async () => {
  const world = makeProject([story('A')]);
  const github = await addGitHub(world);
  const { git, project, base } = world;
  git(base, 'clone', '-q', '--bare', project, 'remote.git');
  git(project, 'remote', 'add', 'origin', `http://${HOST}/una/shop.git`);
  git(project, 'remote', 'set-url', '--push', 'origin', join(base, 'remote.git'));
  await world.runToEnd();
  expect((await world.run(['goal', 'merge', '1', '--pr', '--dry-run'])).stdout).toContain(
    'Pushes agent-loop/1 to origin',
  );
  expect(await world.json(['goal', 'merge', '1', '--pr', '--rm', '--yes'])).toMatchObject({
    created: true,
    removed: true,
  });
  expect(github.requests).toMatchObject([{ title: 'Shop', headRefName: 'agent-loop/1', baseRefName: 'main' }]);
  expect(git(join(base, 'remote.git'), 'rev-parse', 'agent-loop/1')).toBe(git(project, 'rev-parse', 'agent-loop/1'));
});
