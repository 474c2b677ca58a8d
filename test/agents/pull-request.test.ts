import { expect, test } from 'vitest';
import { oneAgent, set } from '../land/support';
import { makeProject, story } from '../pipeline/project';
import { needs } from '../support/needs';
import { sh } from '../support/recorded';
import { makeWorld, read, write } from '../support/world';
import { addGitHub, HOST } from './github';

const PR = ['merge', 'a', '--pr', '--yes'];

/** A project whose origin is una/shop. */
async function hosted({ before = '', ...options }: Parameters<typeof oneAgent>[0] = {}) {
  const world = makeWorld();
  const github = await addGitHub(world);
  const addOrigin = `git clone -q --bare . ../hub/una/shop.git; git remote add origin http://${HOST}/una/shop.git
    git push -qu origin main`;
  const landing = await oneAgent({ ...options, before: `${addOrigin}\n${before}` }, world);
  return {
    ...landing,
    github,
    send: (...flags: string[]) => world.json([...PR, ...flags]),
    refusal: (...flags: string[]) => world.refusal([...PR, ...flags]),
    branches: (owner = 'una') => github.git(owner, 'for-each-ref', '--format=%(refname:lstrip=2)').split('\n'),
    /** Every line that the commits of a branch add, or have ever added. */
    history: (branch = 'agent/a') => github.git('una', 'log', '-p', `main..${branch}`).match(/^\+[^+].*/gm),
    /** Someone else's shell line, in a clone of their own. */
    teammate: (line: string) =>
      sh(world, world.base, `rm -rf mate; git clone -q hub/una/shop.git mate; cd mate; ${line}`).trimEnd(),
  };
}

test('a pull request is opened and then updated, also on a renamed remote, and the checkout is left alone', async () => {
  const { a, user, everything, github, send, history } = await hosted();
  a.turn(set('2', 'two'));
  user('echo mine > g; git add g');
  const before = everything();
  const url = `http://${HOST}/una/shop/pull/1`;
  expect(await send('--message=--Spell two\n\n$(touch oops)', '--draft')).toMatchObject({ url, created: true });
  expect(github.requests).toMatchObject([
    { title: '--Spell two', body: '$(touch oops)', headRefName: 'agent/a', baseRefName: 'main', draft: true },
  ]);
  expect(github.git('una', 'log', '-1', '--format=%an', 'agent/a')).toBe('Una');

  user('git remote rename origin mine');
  a.turn(set('8', 'eight'));
  expect(await send()).toMatchObject({ url, created: false, remote: 'mine' });
  expect((await send()).message).toContain('already has the work');
  expect(history()).toEqual(['+eight', '+two']);
  expect(everything()).toEqual(before);
});

test('after a rollback the request gets one more commit, --force replaces ours, and no work leaves it empty', async () => {
  const { a, github, send, history } = await hosted();
  a.turn(set('2', 'two'));
  a.turn(set('8', 'eight'));
  await send();
  await a.act('rollback', { turn: 0 });
  await send();
  expect(github.git('una', 'diff', 'main', 'agent/a')).not.toContain('eight');
  await send('--force');
  expect(history()).toEqual(['+two']);
  a.turn('git checkout -q f');
  await send();
  expect(github.git('una', 'diff', 'main', 'agent/a')).toBe('');
  expect(github.requests).toHaveLength(1);
});

test('with no remote, or a gh that is not logged in, nothing is pushed', async () => {
  const { a, user, github, refusal, branches } = await hosted();
  a.turn(set('2', 'two'));
  github.isLoggedIn = false;
  expect(await refusal()).toMatchObject({ code: 'gh_failed', message: expect.stringContaining('401') });
  user('git remote remove origin');
  expect(await refusal()).toMatchObject({ code: 'no_remote' });
  expect(branches()).toEqual(['main']);
});

test("the agent's own commits go as they are, where they hold its work alone", async () => {
  const { a, github, send } = await hosted();
  a.turn(`${set('2', 'two')}; git commit -qam Two; ${set('8', 'eight')}`);
  expect((await send('--message', 'Rest')).commits).toEqual(['Two', 'Rest']);
  expect(github.git('una', 'log', '--format=%s', 'main..agent/a')).toBe('Rest\nTwo');
});

test("an agent that switches to main pushes to its own branch, and none of main's unpushed commits", async () => {
  const before =
    'git push -q origin main:feature; git branch feature; echo private > p; git add p; git commit -qm Private; git switch -q feature';
  const { a, github, send, history } = await hosted({ before });
  const main = github.git('una', 'rev-parse', 'main');
  a.turn(`git switch -q main; ${set('2', 'two')}; git commit -qam Two`);
  expect(await send()).toMatchObject({ branch: 'agent/a', base: 'feature' });
  expect(github.git('una', 'rev-parse', 'main')).toBe(main);
  expect(history()).toEqual(['+two']);
});

test('what --carry brought is in no pushed commit, though the agent commits everything', async () => {
  const { world, project, user, history } = await hosted();
  user(`echo private > notes; ${set('9', 'mine')}`);
  const { cwd } = await world.json(['spawn', 'b', 'Wait', '--carry', '--harness', 'demo', '--target', project]);
  await world.json(['stop', 'b']);
  sh(world, cwd, `${set('1', 'one')}; git add -A; git commit -qm All`);
  await world.json(['merge', 'b', '--pr', '--yes']);
  expect(history('agent/b')).toContain('+one');
  expect(history('agent/b').join()).not.toMatch(/private|mine/);
});

test('an included file is in no pushed commit, though the agent rewrites .gitignore', async () => {
  const files = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' };
  const { a, send, history } = await hosted({ files, before: 'echo secret > .env' });
  a.turn('echo dist > .gitignore; git add -A; git commit -qm All');
  await send();
  expect(history()).toEqual(['+dist']);
});

test("the work goes on the remote's base, without the user's unpushed commits", async () => {
  const { a, send, history } = await hosted({ before: 'echo private > p; git add p; git commit -qm Private' });
  a.turn(`${set('2', 'two')}; git commit -qam Two`);
  expect((await send()).warnings).toEqual([expect.stringContaining('1 commit that origin/main lacks')]);
  expect(history()).toEqual(['+two']);
});

test("work that builds on the user's unpushed commits is refused until they push those", async () => {
  const { a, user, send, refusal, branches } = await hosted({
    before: 'echo private > p; git add p; git commit -qm Private',
  });
  a.turn('echo more >> p');
  expect(await refusal('--force')).toMatchObject({
    code: 'entangled',
    hint: expect.stringContaining('push those first'),
  });
  expect(branches()).toEqual(['main']);
  user('git push -q');
  expect((await send()).created).toBe(true);
});

test('the checks run on the commit that would be pushed', async () => {
  const before = 'echo true > helper; git add helper; git commit -qm Helper';
  const { a, refusal, branches } = await hosted({ before, config: { checks: { test: 'sh main' } } });
  a.turn('echo ". ./helper" > main');
  expect(await refusal('--check')).toMatchObject({ code: 'checks_failed' });
  expect(branches()).toEqual(['main']);
});

test('where main tracks upstream, it pushes to the fork and opens the request on upstream', async () => {
  const { world, project, a, user, github, send, branches } = await hosted();
  github.host(project, 'acme', 'upstream');
  user('git branch -qu upstream/main');
  a.turn(set('2', 'two'));
  const { stdout } = await world.run(['merge', 'a', '--pr', '--dry-run']);
  expect(stdout).toMatch(/Pushes agent\/a to origin \(.*una\/shop\).*into main of .*acme\/shop/s);
  await send();
  expect(branches('acme')).toEqual(['main']);
  expect(github.requests).toMatchObject([{ repo: 'acme', headRefName: 'una:agent/a' }]);
  a.turn(set('8', 'eight'));
  expect((await send()).created).toBe(false);
});

test.for([
  ['--remote origin', 'una', '', ['--remote', 'origin']],
  ['gh repo set-default', 'acme', 'git config remote.upstream.gh-resolved base', []],
] as const)('with an origin and an upstream it refuses, and %s chooses', async ([way, repo, line, flags]) => {
  const { project, a, user, github, send, refusal } = await hosted();
  github.host(project, 'acme', 'upstream');
  a.turn(set('2', 'two'));
  expect(await refusal()).toMatchObject({ code: 'unclear_repo', hint: expect.stringContaining(way) });
  user(line);
  await send(...flags);
  expect(github.requests).toMatchObject([{ repo }]);
});

test("a teammate's branch of the same name stays, also with --force, and a stranger's request of that name is not ours", async () => {
  const { a, github, send, teammate } = await hosted();
  const theirs = teammate('git commit -q --allow-empty -m Theirs; git push -q origin HEAD:agent/a; git rev-parse HEAD');
  a.turn(set('2', 'two'));
  const open = { repo: 'una', baseRefName: 'main', headRefOid: 'f'.repeat(40), state: 'OPEN' };
  github.requests.push({ ...open, headRefName: 'stranger:agent/a-2', url: `http://${HOST}/una/shop/pull/1` });
  const url = `http://${HOST}/una/shop/pull/2`;
  expect(await send('--force')).toMatchObject({ branch: 'agent/a-2', created: true, url });
  expect(github.git('una', 'rev-parse', 'agent/a')).toBe(theirs);
});

test("a reviewer's commit on our branch outlasts later landings, and bars --force", async () => {
  const { a, github, send, refusal, teammate } = await hosted();
  a.turn(set('2', 'two'));
  await send();
  teammate('git switch -q agent/a; echo reviewed > g; git commit -qam Review; git push -q');
  for (const line of ['5', '8']) {
    a.turn(set(line, 'more'));
    expect((await send()).created).toBe(false);
  }
  expect(github.git('una', 'show', 'agent/a:g')).toBe('reviewed');
  expect(await refusal('--force')).toMatchObject({ code: 'not_ours' });
});

test("a reviewer's change to the same line is a conflict, until the agent has pulled it", async () => {
  const { a, github, send, refusal, teammate } = await hosted();
  a.turn(set('2', 'two'));
  await send();
  teammate(`git switch -q agent/a; ${set('two', 'reviewed')}; git commit -qam Review; git push -q`);
  a.turn(set('two', 'TWO'));
  expect(await refusal()).toMatchObject({ code: 'conflict', hint: expect.stringContaining('git pull') });
  a.turn(
    `git commit -qam Mine; git pull -q --no-rebase origin agent/a || git checkout -q --ours f; ${set('TWO', 'both')}; git commit -qam Both`,
  );
  await send();
  expect(github.git('una', 'show', 'agent/a:f')).toContain('both');
});

test("the agent's commits stay its work after the user has backed them up, merged them and checked them out", async () => {
  const { a, user, send, history } = await hosted();
  a.turn(`${set('2', 'two')}; git commit -qam Two`);
  user('git branch backup agent/a; git merge -q agent/a; git switch -q --detach agent/a');
  a.turn(set('8', 'eight'));
  await send();
  expect(history()).toEqual(['+eight', '+two']);
});

const PRIVATE = 'echo private > p; git add p; git commit -qm Private';

test.for([
  ['the agent has rebased them', PRIVATE, '', 'git pull -q --rebase origin main', ''],
  ['the user has rebased them', '', PRIVATE, 'git rebase -q main', 'git pull -q --rebase'],
  [
    'the user has amended them',
    '',
    `git switch -qc wip; ${PRIVATE}`,
    'git merge -q --no-edit wip',
    'git commit -q --amend -m Other',
  ],
])("the user's unpushed commits stay out when %s", async ([, before, meanwhile, takeIn, afterwards]) => {
  const { a, user, send, history, teammate } = await hosted({ before });
  teammate('echo theirs > t; git add t; git commit -qm Theirs; git push -q');
  user(meanwhile);
  a.turn(`${set('2', 'two')}; git commit -qam Two; ${takeIn}`);
  user(afterwards);
  await send();
  expect(history()).toEqual(['+two']);
});

test("the commits of others' branches stay out, though those are named like an agent's", async () => {
  const { a, user, send, history } = await hosted();
  const commit = (file: string) => `echo ${file} > ${file}; git add ${file}; git commit -qm Private`;
  user(`git switch -qc agent-memory main; ${commit('p')}; git switch -qc agent-loop-fix main; ${commit('q')}; git switch -q main
    (git worktree add -qb agent/memory ../other; cd ../other; ${commit('r')})
    (git clone -q ../hub/una/shop.git ../mate; cd ../mate; ${commit('s')}; git push -q origin HEAD:agent/b); git fetch -q`);
  a.turn(`${set('2', 'two')}; git commit -qam Two
    for branch in agent-memory agent-loop-fix agent/memory origin/agent/b; do git merge -q --no-edit $branch; done`);
  await send();
  expect(history()).toEqual(['+two']);
});

test.for([
  ['has made it anew', `git switch -qc agent/b; ${PRIVATE}`, ''],
  ['has committed on it', `git switch -q agent/b; ${PRIVATE}`, 'git commit -q --allow-empty -m Kept'],
])("a removed agent's branch is the user's once the user %s", async ([, make, beforeRemoval]) => {
  const { world, a, user, send, history } = await hosted();
  sh(world, (await a.act('branch', { name: 'b' })).targets[0], beforeRemoval);
  await world.json(['rm', 'b', '--force', '--yes']);
  user(`${make}; git switch -q main`);
  a.turn(`${set('2', 'two')}; git commit -qam Two; git merge -q --no-edit agent/b`);
  await send();
  expect(history()).toEqual(['+two']);
});

test("a removed agent's commits are sent by the agent that merged them, also beside a damaged trash item", async () => {
  const { world, a, send, history } = await hosted();
  sh(world, (await a.act('branch', { name: 'b' })).targets[0], `${set('2', 'two')}; git commit -qam Two`);
  await world.json(['rm', 'b', '--force', '--yes']);
  a.turn('git merge -q agent/b');
  write(world.workspace, { '.trash/damaged/item.json': '' });
  await send();
  expect(history()).toEqual(['+two']);
});

test('a commit from another worktree is named as left out, and is sent once its branch is deleted', async () => {
  const { world, a, user, send, history } = await hosted();
  const side = `${world.base}/side`;
  a.turn(`git worktree add -qb side ${side}; (cd ${side}; ${set('2', 'two')}; git commit -qam Two)
    git merge -q side; git worktree remove ${side}; ${set('8', 'eight')}`);
  expect((await send()).warnings).toEqual([expect.stringContaining(user('git rev-parse --short=7 side'))]);
  expect(history()).toEqual(['+eight']);
  user('git branch -qD side');
  await send();
  expect(history()).toEqual(['+two', '+eight']);
});

test.for([
  ['that made them on a branch of its own', 'git switch -qc fix', ''],
  ['the user has a backup of its branch', '', 'git branch backup agent/b'],
])(
  'a branched agent sends the commits that it inherited from a purged source when %s',
  async ([, first, afterwards]) => {
    const { world, a, user, history } = await hosted();
    a.turn(`${first}\n${set('2', 'two')}; git commit -qam Two`);
    await a.act('branch', { name: 'b' });
    sh(world, (await a.act('branch', { name: 'c' })).targets[0], 'git commit -q --allow-empty -m Sibling');
    await world.json(['rm', 'a', 'c', '--force', '--purge', '--yes']);
    user(afterwards);
    await world.json(['merge', 'b', '--pr', '--yes']);
    expect(history('agent/b')).toEqual(['+two']);
  },
);

test('a submodule commit that no remote has is refused', async () => {
  const before = `git init -q -b main ../library; git -C ../library commit -q --allow-empty -m One
    git -c protocol.file.allow=always submodule -q add "$PWD/../library" sub; git commit -qm Sub; git push -q`;
  const { a, send, refusal } = await hosted({ before });
  a.turn('git -C sub commit -q --allow-empty -m Two');
  const { code, hint } = await refusal();
  expect(code).toBe('unpushed_submodule');
  a.sh(/`(.*)`/.exec(hint)[1]);
  expect((await send()).created).toBe(true);
});

test('after a squash, the next request has a free name, only the new work, and nothing that a reviewer took out', async () => {
  const { a, github, send, history, teammate } = await hosted();
  a.turn(`${set('2', 'two')}; echo debug > junk; git add junk; git commit -qam Two`);
  await send();
  teammate('git merge -q --squash origin/agent/a; git rm -qf junk; git commit -qm Squashed; git push -q');
  github.requests[0].state = 'MERGED';
  a.turn(set('two', 'TWO'));
  expect(await send()).toMatchObject({ created: true, branch: 'agent/a-2' });
  expect(history('agent/a-2')).toEqual(['+TWO']);
  expect(github.git('una', 'rev-parse', 'agent/a-2~')).toBe(github.git('una', 'rev-parse', 'main'));
});

test('an agent that takes in a newer base ends the conflict of its request', async () => {
  const { a, github, send, teammate } = await hosted();
  a.turn(set('2', 'two'));
  await send();
  teammate(`${set('2', 'zwei')}; git commit -qam Theirs; git push -q`);
  a.turn('git commit -qam Two; git pull -q --no-rebase --no-edit -X ours origin main');
  await send();
  expect(github.git('una', 'merge-base', 'main', 'agent/a')).toBe(github.git('una', 'rev-parse', 'main'));
  expect(github.git('una', 'show', 'agent/a:f')).toContain('two');
});

test('a base that exists only here is noticed first, and --base chooses another', async () => {
  const { a, send, refusal, branches } = await hosted({ before: 'git switch -qc local' });
  a.turn(set('2', 'two'));
  expect(await refusal()).toMatchObject({ code: 'no_base', hint: expect.stringContaining('--base main') });
  expect(branches()).toEqual(['main']);
  expect(await send('--base', 'main')).toMatchObject({ base: 'main', created: true });
});

test("the repo's template follows the message, and the plan shows what is sent", async () => {
  const { world, a, github, send } = await hosted({ files: { '.github/PULL_REQUEST_TEMPLATE.md': '## Risks\n' } });
  a.turn(set('2', 'two'));
  const message = ['--message', 'Spell two\n\nIt reads better.'];
  const { stdout } = await world.run(['merge', 'a', '--pr', '--dry-run', ...message]);
  expect(stdout).toMatch(/“Spell two”\s+It reads better\.\s+## Risks/);
  await send(...message);
  expect(github.requests[0].body).toBe('It reads better.\n\n## Risks');
});

test('the pre-push hook runs on the commit, and its refusal holds', async () => {
  const { world, a, hook, refusal, branches } = await hosted();
  a.turn(set('2', 'two'));
  hook('pre-push', `{ echo "$1"; cut -d" " -f3; git branch --show-current; } > ${world.base}/seen; ! grep two f`);
  expect(await refusal()).toMatchObject({ code: 'push_rejected', message: expect.stringContaining('pre-push') });
  expect(read(world.base, 'seen')).toBe('origin\nrefs/heads/agent/a\nagent/a\n');
  expect(branches()).toEqual(['main']);
});

test('the files of Git LFS are sent', async () => {
  needs('git-lfs');
  const files = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
  const { a, send, teammate } = await hosted({
    files,
    before: 'git lfs install',
    config: { checks: { test: 'grep large x.bin' } },
  });
  a.turn('echo large > x.bin');
  await send('--check');
  expect(teammate('git switch -q agent/a; git cat-file blob HEAD:x.bin | head -c 7; cat x.bin')).toBe('versionlarge');
});

test("a run's pull request comes from the run's own branch", async () => {
  const world = makeProject([story('A')]);
  const github = await addGitHub(world);
  const { git, project } = world;
  github.host(project, 'una', 'origin');
  await world.runToEnd('--push');
  git(project, 'switch', '-qc', 'trying', 'agent-loop/1');
  expect((await world.run(['goal', 'merge', '1', '--pr', '--dry-run'])).stdout).toContain('agent-loop/1 on origin');
  expect(await world.json(['goal', 'merge', '1', '--pr', '--rm', '--yes'])).toMatchObject({
    created: true,
    removed: true,
  });
  expect(github.requests).toMatchObject([{ title: 'Shop', headRefName: 'agent-loop/1', baseRefName: 'main' }]);
  expect(github.git('una', 'rev-parse', 'agent-loop/1')).toBe(git(project, 'rev-parse', 'agent-loop/1'));
});
