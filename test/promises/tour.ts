import { type World, write } from '../support/world';

/** Each command with its JSON, in an order in which all of them succeed. It leaves one of each thing that we store. */
export async function tour(world: World) {
  const results: [command: string, json: unknown][] = [];
  const cwd = world.repo({ 'a.txt': 'one\n', 'prd.json': '[{"title":"Add a greeting","steps":["It greets"]}]' });
  const run = async (command: string, ...args: string[]) => {
    const json = await world.json([...command.split(' '), ...args], { cwd });
    results.push([command, json]);
    return json;
  };
  const fails = async (command: string, ...args: string[]) =>
    results.push([command, JSON.parse((await world.run(['--json', ...command.split(' '), ...args], { cwd })).stdout)]);

  async function agents() {
    await run('spawn', 'notes', 'Plan the release', '--harness', 'demo', '--headless', '--target', cwd);
    await run('wait', 'notes');
    await run('bisect', 'notes', '--', 'test', '!', '-d', 'notes');
    await run('check', 'notes', '--', 'true');
    await run('branch', 'notes', 'other', '--turn', '1');
    await run('conflicts');
    await run('compare', 'notes', 'other');
    await run('rollback', 'notes', '0', '--dry-run');
    await run('rollback', 'notes', '0', '--yes');
    await run('undo', 'notes', '--yes');
    await run('redo', 'notes', '--yes');
    await run('merge', 'other', '--yes');
    await run('checkpoint', 'other');
    await run('log', 'notes');
    await run('show', 'notes');
    await run('diff', 'notes', '0');
    await run('branch', 'other', 'spare');
    await run('send', 'spare', 'Go on');
    await run('pause', 'spare');
    await run('retry', 'spare', '--yes');
    await run('resume', 'spare');
    await run('resume --all');
    await run('stop', 'spare', '--yes');
    await run('killswitch', 'spare');
    await run('rm', 'spare', '--yes', '--force');
    await run('gc', '--yes');
    await run('status');
  }

  async function driving() {
    const shop = world.repo({ 'a.txt': 'one\n' }, 'shop');
    const inShop = async (name: string, ...args: string[]) =>
      results.push([name, await world.json(['-w', `${shop}-workspace`, ...args], { cwd: shop })]);
    await inShop('spawn', 'spawn', 'shop', '/publish', '--command', '--mode', 'ask', '--harness', 'demo', '--headless');
    await inShop('wait', 'wait', 'shop');
    await inShop('status', 'status');
    await inShop('answer', 'answer', 'shop', 'always');
    await inShop('send --commands', 'send', 'shop', '--commands');
    await inShop('send --models', 'send', 'shop', '--models');
  }

  async function automation() {
    await run('record', 'ops');
    for (const title of ['Write the notes', 'Tag the release', 'A mistake']) await run('task add', title);
    await run('task claim', '1', '--agent', 'ops');
    await run('task done', '1');
    await run('task reopen', '1');
    await run('task rm', '3', '--yes');
    await run('task prune', '--yes');
    await run('task show', '1');
    await run('task list');
    for (const prompt of ['Check the deploy', 'A mistake']) await run('loop add', 'ops', prompt, '--every', '2h');
    await run('loop pause', '2');
    await run('loop resume', '2');
    await run('loop rm', '2', '--yes');
    await run('loop pause', '1');
    await run('loop list');
    await run('monitor add', '--', 'sleep', '600');
    await run('monitor stop', '1', '--yes');
    await run('monitor show', '1');
    await run('monitor list');
    for (const title of ['Release', 'A mistake']) await run('goal add', title, '--task', '2');
    await run('goal archive', '2');
    await run('goal show', '1');
    await run('goal list');
    await run('goal run', '--prd', 'prd.json', '--test', 'true', '--ladder', 'demo', '--dry-run');
    await run('wake list');
    await run('runner', '--stop');
  }

  async function settings() {
    const home = world.repo({ 'README.md': '# Notes\n' }, 'handed');
    const inRepo = async (command: string, ...args: string[]) =>
      results.push([command, await world.json([...command.split(' '), ...args], { cwd: home })]);
    write(world.home, {
      '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n',
      '.claude.json': '{"mcpServers":{"search":{"command":"search"}}}',
      '.codex/config.toml': '',
    });
    await inRepo('handoff init', '--yes');
    await inRepo('handoff save', '--active', 'Release', '--decision', 'Keep one file');
    await inRepo('handoff show');
    await inRepo('handoff check');
    await fails('parity');
    await run('setup', 'claude', '--dry-run');
    await run('skill show');
    await fails('doctor');
    await run('config');
    await fails('log', 'nobody');
  }

  await world.record('ops', [{ event: 'turn_end' }, { event: 'agent_end' }]);
  await Promise.all([agents(), driving(), automation(), settings()]);
  return results;
}
