import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { CLI, read, write } from '../support/world';
import { makeProject, QUICK } from '../worktrees/support';
import { addGitHub, HOST, urlOf } from './github';

/** The origin una/shop has issue 101, and pull request 1 from `owner`'s branch `topic`. */
async function hosted(owner = 'una') {
  const project = makeProject({ 'a.txt': 'one\n' });
  const { world, cwd } = project;
  const github = await addGitHub(world);
  github.host(cwd, 'una', 'origin');
  if (owner !== 'una') sh(world, world.base, `git clone -q --bare hub/una/shop.git hub/${owner}/shop.git`);
  /** Someone else's shell line, in a clone of their own. */
  const elsewhere = (repo: string, line: string) =>
    sh(world, world.base, `rm -rf mate; git clone -q hub/${repo}/shop.git mate; cd mate; ${line}`);
  const publish = 'git push -q origin HEAD:topic; git push -q ../hub/una/shop.git HEAD:refs/pull/1/head';
  elsewhere(owner, `echo theirs > topic.txt; git add .; git commit -qm Theirs; ${publish}`);
  const request = {
    repo: 'una',
    title: 'A topic',
    state: 'OPEN',
    baseRefName: 'main',
    url: `http://${HOST}/una/shop/pull/1`,
  };
  github.requests.push({ ...request, headRefName: owner === 'una' ? 'topic' : `${owner}:topic` });
  github.issues.push({ title: 'The cart is slow', body: '/clear\r\n$(touch oops) <!-- hidden -->' });
  const files = () => github.git(owner, 'ls-tree', '-r', '--name-only', 'topic').split('\n');
  return { ...project, github, elsewhere, files };
}

test("an issue's text becomes the prompt, as text, and an unknown one makes nothing", async () => {
  const { json, refusal, agent, git } = await hosted();
  expect((await refusal(['spawn', '--issue', '999', ...QUICK])).code).toBe('unknown_issue');
  expect((await refusal(['spawn', '--issue', '1', ...QUICK])).hint).toContain('--pr 1');
  expect(git('branch', '--list', 'agent/*')).toBe('');
  const { name, message } = await json(['spawn', '--issue', '#101', ...QUICK.slice(0, 3)]);
  expect(message).toContain('> /clear\n> $(touch oops) <!-- hidden -->');
  expect((await agent(name)).task).toMatch(/^Issue #101: The cart is slow/);
});

test('an agent that began on a pull request lands on it, beside what others push, and through an update', async () => {
  const { json, refusal, spawn, github, elsewhere, files } = await hosted();
  const land = () => json(['merge', 'a', '--pr', '--yes']);
  const { worktree } = await spawn('a', ['--pr', '1']);
  expect(read(worktree, 'topic.txt')).toBe('theirs\n');

  // The author pushes meanwhile.
  elsewhere('una', 'git switch -q topic; echo more > more.txt; git add .; git commit -qm More; git push -q');
  expect((await json(['merge', 'a', '--pr', '--dry-run'])).plan.files.map(({ path }) => path)).toEqual([
    'notes/turn-0.md',
  ]);
  expect(await land()).toMatchObject({ url: github.requests[0].url, created: false });
  expect(files()).toEqual(['a.txt', 'more.txt', 'notes/turn-0.md', 'topic.txt']);
  expect((await refusal(['merge', 'a', '--pr', '--force', '--yes'])).code).toBe('not_ours');

  // The base moves on, and conflicts with the request.
  elsewhere('una', 'echo main > topic.txt; git add .; git commit -qm Main; git push -q');
  expect((await json(['update', 'a'])).results[0].conflicts).toEqual(['topic.txt']);
  await json(['wait', 'a']);
  await land();
  expect(github.git('una', 'show', 'topic:topic.txt')).toBe('theirs\nmain');
  expect(github.git('una', 'rev-list', '--count', 'topic..main')).toBe('0');
  expect(files()).toContain('more.txt');

  // Once it is merged, no other request is opened in its place.
  github.requests[0].state = 'MERGED';
  write(worktree, { 'late.txt': '' });
  expect((await refusal(['merge', 'a', '--pr', '--yes'])).code).toBe('request_closed');
  expect(github.requests).toHaveLength(1);
});

test("a stranger's fork runs only after a yes, and gets the agent's own commits and none of the user's", async () => {
  const { world, json, refusal, spawn, commit, github, files } = await hosted('visitor');
  commit({ 'unpushed.txt': '' });
  expect((await refusal(['spawn', 'a', 'Go', '--pr', '1', ...QUICK])).code).toBe('needs_confirmation');
  const { worktree } = await spawn('a', ['--pr', '1', '--yes']);
  sh(world, worktree, 'git add .; git commit -qm Notes');
  await json(['merge', 'a', '--pr', '--yes']);
  expect(files()).toEqual(['a.txt', 'notes/turn-0.md', 'topic.txt']);
  expect(github.git('visitor', 'log', '--format=%s', 'topic')).toBe('Notes\nTheirs\nFirst');
});

test("a yes to a stranger's fork does not hold for a commit that arrives later", async () => {
  const { world, cwd, json, refusal, github, elsewhere } = await hosted('visitor');
  const args = ['spawn', 'a', 'Go', '--pr', '1'];
  const shown = github.git('visitor', 'rev-parse', 'topic');
  const terminal = openTerminal(world, [process.execPath, CLI, ...args, ...QUICK], {
    cwd,
  });
  await terminal.sees('from the fork of');
  const publish = 'git push -q; git push -q ../hub/una/shop.git HEAD:refs/pull/1/head';
  elsewhere('visitor', `git switch -q topic; git commit -q --allow-empty -m Later; ${publish}`);
  terminal.press('y', 'Enter');
  await terminal.sees('has changed since it was shown');

  // It arrives between the look at the request and the fetch.
  github.requests[0].headRefOid = shown;
  expect((await refusal([...args, '--yes', ...QUICK])).code).toBe('request_changed');
  expect((await json(['status'])).agents).toEqual([]);
});

test('a push keeps the files of the request, adds none of the set-up, and brings back no commit that was taken off', async () => {
  const project = await hosted();
  const { world, cwd, json, spawn, github, elsewhere, files } = project;
  const commit = (file: string) => `echo theirs > ${file}; git add .; git commit -qm ${file}`;
  elsewhere(
    'una',
    `${commit('main.txt')}; git push -q; git switch -q topic; ${commit('.env.test')}; ${commit('oops.txt')}; git push -q`,
  );
  // This clone lacks the commit at which the request forks.
  sh(world, world.base, `rm -rf project; git clone -q --depth 1 ${urlOf('una')} project`);
  write(cwd, { '.env.test': 'mine\n', '.git/info/exclude': '.env*\n', '.worktreeinclude': '.env*\n' });
  await project.trust({ setup: 'echo local >> topic.txt' });
  const { worktree } = await spawn('a', ['--pr', '1']);
  elsewhere('una', 'git push -qf origin origin/topic~1:refs/heads/topic');
  await json(['merge', 'a', '--pr', '--yes']);
  expect(github.git('una', 'show', '--format=', '--name-only', 'topic')).toBe('notes/turn-0.md');

  project.git('fetch', '-q', '--unshallow');
  sh(world, worktree, 'git add notes; git commit -qm Notes; touch late.txt');
  await json(['merge', 'a', '--pr', '--yes']);
  expect(files()).toEqual(['.env.test', 'a.txt', 'late.txt', 'notes/turn-0.md', 'topic.txt']);
  expect(github.git('una', 'show', 'topic:topic.txt')).toBe('theirs');
});

test("an update after its request was squashed does not conflict with the agent's newer work", async () => {
  const { json, spawn, git, elsewhere } = await hosted();
  const { worktree } = await spawn('a');
  await json(['merge', 'a', '--pr', '--yes']);
  elsewhere('una', 'git merge -q --squash origin/agent/a; git commit -qm Squashed; git push -q');
  git('pull', '-q', 'origin', 'main');
  write(worktree, { 'notes/turn-0.md': 'newer\n' });
  expect((await json(['update', 'a'])).results).toMatchObject([{ commits: 1, files: [], conflicts: [] }]);
});

test('by keys: the form lists branches, issues and requests, the text is shown first, and L lands on the request', async () => {
  const { world, cwd, json, files } = await hosted();
  await json(['config', 'set', 'harness', 'demo']);
  await json(['config', 'set', 'args.demo', '["--pace", "0"]']);
  const terminal = openTerminal(world, [process.execPath, CLI], { cwd });
  const toStartFrom = ['Tab', 'Tab', 'Tab', 'Tab', 'Tab'];
  await terminal.sees('n new');
  terminal.press('n', ...toStartFrom);
  await terminal.sees(/main +First.*issue 101 +The cart is slow.*pr 1 +A topic/s);
  terminal.press('slow', 'Enter', 'Enter');
  await terminal.sees(/Start an agent from issue #101.*<!-- hidden -->/s);
  expect((await json(['status'])).agents).toEqual([]);

  // Esc keeps the form, and another choice replaces that one.
  terminal.press('Escape');
  await terminal.sees('No agents');
  terminal.press('n', 'Take notes', ...toStartFrom, 'C-u', 'pr 1', 'Enter');
  await terminal.confirm(/lands on pull request #1/);
  await json(['wait', 'take-notes']);
  await terminal.confirm(/That updates .*pull\/1/, 'L');
  expect(files()).toContain('notes/turn-0.md');
  expect(read(join(cwd, 'notes/turn-0.md'))).toBeNull();
});
