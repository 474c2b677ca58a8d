import { expect, test } from 'vitest';
import { makeQuickWorld, quickAgent } from '../support/in-process';
import { sh } from '../support/recorded';
import { listing, read } from '../support/world';

const STATE =
  'git status -sb; git ls-files -s; git log --format=%H; git for-each-ref refs/heads; git stash list; git status | grep -iE "rebas|merg|cherry" || true';

async function setUp(shared = false) {
  const world = makeQuickWorld();
  const project = world.repo({ f: 'one\n', g: 'one\n' });
  const agent = await quickAgent(world, project, { shared });
  return {
    world,
    project,
    agent,
    user: (command: string) => sh(world, project, command).trimEnd(),
    state: () => [agent.sh(STATE), listing(agent.cwd)],
    rollback: (turn: number | string, flags = {}) => agent.act('rollback', { turn, ...flags }),
  };
}

test('branch, HEAD and index go back to those of any turn, also after a prune', async () => {
  const { agent, user, state, rollback } = await setUp();
  const states = new Map<number | string, unknown>([['start', state()]]);
  const turns = [
    'git switch -qc feat; echo 1 > f; git commit -qam First',
    'echo staged > f; git add f; echo unstaged > f; git rm -q g; echo i > intent; git add -N intent',
    'git add -A; git commit -qm Second',
    'git switch -q --detach HEAD~; git branch -qm feat feat/renamed',
  ];
  for (const [turn, command] of turns.entries()) {
    agent.turn(command);
    states.set(turn, state());
  }
  for (const turn of [0, 'start', 1, 3, 2]) {
    await rollback(turn);
    expect(state(), `turn ${turn}`).toEqual(states.get(turn));
    if (turn === 'start') user('git reflog expire --expire=now --all; git gc -q --prune=now');
  }
  await agent.act('undo');
  expect(state()).toEqual(states.get(3));
});

test("a branch of the user's stays where it is once the user has moved it", async () => {
  const { agent, user, rollback } = await setUp();
  agent.turn('git switch -qc feat; echo 1 > f; git commit -qam First; git switch -q agent/a');
  user('git switch -q feat; echo 2 > f; git commit -qam Users; git switch -q main');
  expect((await rollback('start')).message).toContain('The branch feat stays');
  expect(user('git log -1 --format=%s feat')).toBe('Users');
});

test.for(['rebase main', 'merge main', 'cherry-pick main'])(
  'a stuck %s goes back, and undo lets it go on',
  async (command) => {
    const { agent, user, state, rollback } = await setUp();
    user('echo user > f; git commit -qam Users');
    agent.turn('echo agent > f; git commit -qam Mine');
    const before = state();
    agent.turn(`git ${command} || true`);
    const stuck = state();
    await rollback(0);
    expect(state()).toEqual(before);
    await agent.act('undo');
    expect(state()).toEqual(stuck);
    agent.sh(`echo both > f; git add f; GIT_EDITOR=true git ${command.split(' ')[0]} --continue`);
    expect(agent.sh('git status -sb')).toBe('## agent/a');
  },
);

test("the agent's stash is back on top of the user's, and a stash of the user's that it took is named", async () => {
  const { project, agent, user, rollback } = await setUp();
  user('echo user > g; git stash -q');
  agent.turn('echo agent > f; git stash -q');
  agent.turn('git stash pop -q');
  await rollback(0);
  expect(agent.sh('git stash pop -q; cat f g; git stash list | wc -l | tr -d " "')).toBe('agent\none\n1');

  agent.turn('git stash pop -q');
  const { message } = await rollback(1);
  user(`${/`(git stash store .+?)`/.exec(message)[1]}; git stash pop -q`);
  expect(read(project, 'g')).toBe('user\n');
});

test('in a shared folder, what the agent staged is taken back and what the user staged stays', async () => {
  const { agent, user, rollback } = await setUp(true);
  user('echo staged > g; git add g; echo unstaged > g; echo mine > mine');
  const before = user('git status --porcelain; git show :g');
  agent.turn('echo agent > f; echo n > new; git add -A');
  user('echo later > later; git add later');
  const after = user('git status --porcelain; git show :g');
  await rollback('start');
  expect(user('git status --porcelain; git show :g')).toBe(before.replace('?? mine', 'A  later\n?? mine'));
  await agent.act('undo');
  expect(user('git status --porcelain; git show :g')).toBe(after);
  agent.turn('echo i > intent; git add -N intent');
  await rollback(0);
  expect(user('git status --porcelain; git show :g')).toBe(after);
});

test('in a shared folder, a commit that the agent reset away is named, and the way back works', async () => {
  const { agent, user, rollback } = await setUp(true);
  user('echo two > f; git commit -qam Precious');
  agent.turn('true');
  agent.turn('git reset -q --hard HEAD~');
  const { message } = await rollback(0);
  expect(message).toContain('Precious');
  user(/`(git .+?)`/.exec(message)[1]);
  expect(user('git status --porcelain; git log -1 --format=%s')).toBe('Precious');
});

test.for(['rm -rf "$PWD"', 'git worktree remove --force "$PWD"'])(
  'a worktree is made again after %s',
  async (command) => {
    const { agent, state, rollback } = await setUp();
    agent.turn('echo 1 > f; git commit -qam First; echo s > s; git add s');
    const before = state();
    agent.turn('echo 2 > f; echo last > last');
    const last = listing(agent.cwd);
    agent.sh(command);
    expect((await agent.plan('rollback', { turn: 0 })).lines.join()).toContain('made again');
    await rollback(0);
    expect(state()).toEqual(before);
    await agent.act('undo');
    expect(listing(agent.cwd)).toEqual(last);
  },
);
