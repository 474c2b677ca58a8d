import { join } from 'node:path';
import { makeWorld, read, write } from '../support/world';

export const QUICK = ['--harness', 'demo', '--headless', '--', '--pace', '0'];
export const SERVER = `require('http').createServer((_, response) => response.end(process.cwd())).listen(process.env.PORT, () => console.log('Ready at http://localhost:' + process.env.PORT + '/'));`;

/** A repo with a workspace of its own, in which commands run as the user runs them. */
export function makeProject(files: Record<string, string> = { 'a.txt': 'one\n' }) {
  const world = makeWorld({ PI_WORKSPACE_ROOT: '' });
  const cwd = world.repo(files);
  write(world.home, { '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n' });
  const json = (args: string[], env = {}) => world.json(args, { cwd, env });
  return {
    world,
    cwd,
    json,
    refusal: (args: string[], env = {}) => world.refusal(args, { cwd, env }),
    git: (...args: string[]) => world.git(cwd, ...args),
    agent: async (name: string) => (await json(['status'])).agents.find((agent) => agent.name === name),
    share: (settings: object) => write(cwd, { '.mission-control.json': JSON.stringify(settings) }),
    async trust(settings: object) {
      this.share(settings);
      await json(['config', 'trust']);
    },
    commit(changed: Record<string, string>, message = 'More') {
      write(cwd, changed);
      world.git(cwd, 'add', '--', ...Object.keys(changed));
      world.git(cwd, 'commit', '-qm', message);
    },
    /** Spawns an agent that writes notes/turn-0.md, and waits for it. */
    async spawn(name: string, flags: string[] = [], env = {}) {
      const spawned = await json(['spawn', name, 'Take notes', ...flags, ...QUICK], env);
      await json(['wait', name]);
      return { ...spawned, worktree: spawned.targets[0] };
    },
    /** The variables that a stand-in for pi is started with. */
    async variablesOfAgent(name: string, env: Record<string, string> = {}) {
      const program = `#!${process.execPath}\nrequire('fs').writeFileSync(process.env.HOME + '/seen.json', JSON.stringify(process.env));\n`;
      write(world.base, { 'bin/pi': program });
      await world.exec(['chmod', '+x', join(world.base, 'bin/pi')]);
      const PATH = `${join(world.base, 'bin')}:${env.PATH ?? world.env.PATH}`;
      const spawned = await json(['spawn', name, 'Go', '--harness', 'pi', '--headless'], { ...env, PATH });
      await world.run(['wait', name], { cwd });
      return { ...spawned, worktree: spawned.targets[0], env: JSON.parse(read(world.home, 'seen.json')) };
    },
  };
}
