import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs';
import { makeWorld, read, write } from '../support/world';

/** An agent with a worktree, whose checks run in bubblewrap. `before` runs in the project first. */
async function sandboxWorld(before = '') {
  needs('bwrap');
  const world = makeWorld();
  const project = world.repo({ 'a.txt': 'one\n', '.gitignore': '.env\n' });
  world.git(world.base, 'config', '--global', 'user.name', 'Una');
  world.git(world.base, 'config', '--global', 'user.email', 'una@example.invalid');
  expect(await world.exec(['sh', '-ec', before], { cwd: project })).toMatchObject({ code: 0 });
  await world.json(['record', 'other', '--target', project]);
  await world.json(['branch', 'other', 'a']);
  return {
    ...world,
    project,
    /** What a shell line prints inside. It fails on purpose, since only a failed check has output. */
    async inside(line: string, sandbox = {}) {
      world.configure({ sandbox, checks: { sandbox: 'bwrap', test: `{ ${line}\n} 2>/dev/null; exit 1` } });
      const { stdout } = await world.run(['--json', 'check', 'a']);
      return JSON.parse(stdout).output?.trim() ?? stdout;
    },
    programs(scripts: Record<string, string>) {
      for (const [path, script] of Object.entries(scripts)) {
        write(world.home, { [path]: `#!/bin/sh\n${script}\n` });
        chmodSync(join(world.home, path), 0o755);
      }
    },
    link(path: string, target: string) {
      mkdirSync(dirname(join(world.home, path)), { recursive: true });
      symlinkSync(target, join(world.home, path));
    },
    onPath(...folders: string[]) {
      world.env.PATH = [...folders.map((folder) => join(world.home, folder)), world.env.PATH].join(':');
    },
  };
}

const secrets = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, 'top-secret\n']));

test('it reads nothing of the home folder, the checkout, other projects or other agents', async () => {
  const world = await sandboxWorld();
  world.programs({ 'bin/tool': '', tool: '', 'code/shop/bin/tool': '', '.local/bin/tool': '' });
  world.onPath('', 'bin', 'code/shop/bin', '.local/bin', '..');
  write(world.home, secrets('.pgpass', 'notes.txt', '.claude/projects/x/1.jsonl', 'bin/.env', 'lib/key'));
  write(
    world.home,
    secrets('.local/share/opencode/auth.json', 'code/shop/.env', 'code/shop/.git/x', 'code/shop/lib/a'),
  );
  write(world.base, secrets('project/.env', 'elsewhere/.env', 'ws/worktrees/a/mine.env', 'ws/agents/other/notes'));
  write(world.base, secrets('project/.git/worktrees/a/note', 'project/.git/mission-control/handoff.json', 'tmp/file'));
  const search = `grep -rl top-secret ${world.base} | grep -v "^$PWD"; echo searched`;
  expect(await world.inside(search)).toMatch(/^searched/);
});

test('it sees only the folders of the system, and no socket in /run', async () => {
  const world = await sandboxWorld();
  world.env.PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  expect(await world.inside('ls -d /usr /srv /mnt /var/log /var/lib; find /run -type s')).toBe('/usr');
});

test('it cannot read the files of /etc that are closed to ordinary users', async () => {
  const world = await sandboxWorld();
  expect(await world.inside('find /etc -type f ! -perm -o+r -readable; echo searched')).toBe('searched');
});

test('the toolchains on the PATH work, without the log-ins beside them', async () => {
  const world = await sandboxWorld();
  const [node, pipx] = ['.nvm/versions/node/v20', '.local/share/pipx/venvs/black'];
  world.programs({
    [`${node}/lib/node_modules/npm/bin/cli.js`]: `cat ~/${node}/lib/node_modules/npm/name`,
    '.npm-global/lib/node_modules/tsc/cli.js': 'cat ~/.npm-global/lib/node_modules/dep/name',
    '.volta/bin/volta-shim': 'cat ~/.volta/tools/image/name',
    '.pyenv/shims/py': `exec "${world.home}/.pyenv/libexec/pyenv"`,
    '.pyenv/libexec/pyenv': 'cat ~/.pyenv/versions/$(cat ~/.pyenv/version)/name',
    '.asdf/shims/ruby': 'cat ~/.asdf/installs/$(cat ~/.tool-versions)/name',
    '.cargo/bin/rustup': 'cat ~/.rustup/toolchains/name',
    [`${pipx}/bin/black`]: `cat ~/${pipx}/lib/name`,
    '.local/share/tool/versions/1.2/tool': 'cat ~/.local/share/tool/versions/1.2/name',
    'bin/wrapper': 'exec "$HOME/apps/real"',
    'apps/real': 'echo wrapped',
    'at-home': 'echo home',
  });
  write(world.home, {
    [`${node}/lib/node_modules/npm/name`]: 'nvm\n',
    '.npm-global/lib/node_modules/dep/name': 'global\n',
    '.volta/tools/image/name': 'volta\n',
    '.pyenv/.git/HEAD': '',
    '.pyenv/version': '3.12',
    '.pyenv/versions/3.12/name': 'pyenv\n',
    '.tool-versions': 'ruby',
    '.asdf/installs/ruby/name': 'asdf\n',
    '.rustup/toolchains/name': 'rustup\n',
    [`${pipx}/lib/name`]: 'pipx\n',
    '.local/share/tool/versions/1.2/name': 'unpacked\n',
    ...secrets('.cargo/credentials.toml', '.cargo/config.toml', `${node}/etc/npmrc`, '.npm-global/etc/npmrc'),
    ...secrets('.local/share/tool/auth.json', '.local/share/keyrings/login', 'apps/.env'),
  });
  world.link(`${node}/bin/pm`, '../lib/node_modules/npm/bin/cli.js');
  world.link('.nvm/current', 'versions/node/v20');
  world.link('.npm-global/bin/tsc', '../lib/node_modules/tsc/cli.js');
  world.link('.volta/bin/yarn', 'volta-shim');
  world.link('.cargo/bin/cargo', 'rustup');
  world.link('.local/bin/black', join(world.home, pipx, 'bin/black'));
  world.link('.local/bin/tool', '../share/tool/versions/1.2/tool');
  world.onPath('.nvm/current/bin', '.npm-global/bin', '.volta/bin', '.pyenv/shims', '.asdf/shims', '.cargo/bin');
  world.onPath('.local/bin', 'bin', '');
  const printed = await world.inside(
    'pm; tsc; yarn; py; ruby; cargo; black; tool; wrapper; at-home; grep -r top-secret ~',
  );
  expect(printed.split('\n').join(' ')).toBe('nvm global volta pyenv asdf rustup pipx unpacked wrapped home');
});

test('a venv that was made with --copies finds the Python that it came from', async () => {
  const world = await sandboxWorld();
  world.programs({ 'venv/bin/python': 'cat ~/python/lib/name', 'python/bin/python': '' });
  write(world.home, { 'venv/pyvenv.cfg': `home = ${world.home}/python/bin\n`, 'python/lib/name': 'found\n' });
  world.onPath('venv/bin');
  expect(await world.inside('python')).toBe('found');
});

test("a bin deep in another project does not show that project's source", async () => {
  const world = await sandboxWorld();
  world.repo(secrets('app/lib/main.rb', 'app/share/keys'), 'home/shop');
  world.programs({ 'shop/app/bin/tool': '', 'shop/tools/bin/made': 'cat ~/shop/tools/lib/name' });
  write(world.home, { 'shop/tools/lib/name': 'installed\n' });
  world.onPath('shop/app/bin', 'shop/tools/bin');
  expect(await world.inside('made; grep -r top-secret ~')).toBe('installed');
});

test('sandbox.read shows a path, but not the records in it', async () => {
  const world = await sandboxWorld();
  write(world.base, { 'home/data/one': 'one\n', 'ws/notes': 'two\n', ...secrets('ws/agents/other/notes', 'home/key') });
  const line = `cat ~/data/one ~/key ${world.workspace}/notes ${world.dir('other')}/notes`;
  expect(await world.inside(line, { read: ['~/data', '.'] })).toBe('one\ntwo');
});

test('a variable that names the checkout stays outside too', async () => {
  const world = await sandboxWorld();
  world.env.DATABASE_URL = `db://una:top-secret@${world.project}/db`;
  world.env.SETTINGS = `${world.project}/a.txt top-secret`;
  expect(await world.inside('env | grep top-secret; echo searched')).toBe('searched');
});

test("the config's variables for the loader reach the check, and not bubblewrap itself", async () => {
  const world = await sandboxWorld();
  // With these, every program that starts writes a file, if it can.
  const env = { LD_DEBUG: 'libs', LD_DEBUG_OUTPUT: join(world.home, 'loaded') };
  world.configure({ env, checks: { sandbox: 'bwrap', test: 'test $LD_DEBUG = libs' } });
  expect((await world.json(['check', 'a'])).passed).toBe(true);
  expect(readdirSync(world.home).filter((name) => name.startsWith('loaded'))).toEqual([]);
});

test("git works, without the passwords in the repo's settings", async () => {
  const world = await sandboxWorld(`git remote add origin https://una:top-secret@example.invalid/shop.git
    git config http.extraHeader "Authorization: top-secret"`);
  const line = `git config remote.origin.url; git show HEAD:a.txt; grep -r top-secret ${world.base}`;
  expect(await world.inside(line)).toBe('https://example.invalid/shop.git\none');
});

const WITH_SUBMODULES = `git init -q ../lib; echo lib > ../lib/f; git -C ../lib add f; git -C ../lib commit -qm Lib
  git -c protocol.file.allow=always submodule -q add ../lib libs/one
  git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),libs/empty; mkdir libs/empty; git commit -qm Libs`;

test("it can edit a submodule's files, and cannot put another repo in its place", async () => {
  const world = await sandboxWorld(WITH_SUBMODULES);
  const attempts = [
    'echo edited > libs/one/f',
    'echo "gitdir: ../x" > libs/one/.git',
    'rm libs/one/.git',
    'git -C libs/one config core.fsmonitor true',
    'mv libs/one libs/two',
    'mv libs moved',
    'git init -q libs/empty',
  ];
  const line = attempts.map((attempt, at) => `(${attempt}) && echo '${attempt}' || : ${at}`).join('\n');
  expect(await world.inside(line)).toBe(attempts[0]);
});

test('a repo that it makes keeps its commits, and runs nothing outside afterwards', async () => {
  const world = await sandboxWorld();
  const marker = join(world.base, 'ran');
  const copy = await world.inside(`pwd; git init -q deep/new; cd deep/new
    git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m Made
    printf '#!/bin/sh\\ntouch ${marker}\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/*
    git config core.fsmonitor 'touch ${marker}'; cp -r .git ../hidden; mkdir ../linked
    echo 'gitdir: ../hidden' > ../linked/.git; chmod 100 ..`);
  for (const folder of ['new', 'linked']) world.git(join(copy, 'deep', folder), 'add', '-A');
  expect(existsSync(marker)).toBe(false);
  expect(world.git(join(copy, 'deep/new'), 'log', '--format=%s')).toBe('Made');
  expect(read(copy, 'deep/linked/.git')).toBeNull();
});

const WITH_OWN_SUBMODULE = `pwd; export GIT_AUTHOR_NAME=A GIT_COMMITTER_NAME=A EMAIL=a@example.invalid
  git init -q /tmp/lib; git -C /tmp/lib commit -q --allow-empty -m Lib; git init -q dep; cd dep
  git -c protocol.file.allow=always submodule -q add /tmp/lib libs/one; git -C libs/one commit -q --allow-empty -m Mine`;

test("a nested repo's own submodule keeps its commits, and runs nothing outside afterwards", async () => {
  const world = await sandboxWorld();
  const marker = join(world.base, 'ran');
  const copy = await world.inside(`${WITH_OWN_SUBMODULE}; git -C libs/one config core.fsmonitor 'touch ${marker}'`);
  world.git(join(copy, 'dep'), 'status');
  expect(world.git(join(copy, 'dep/libs/one'), 'log', '--format=%s')).toBe('Mine\nLib');
  expect(existsSync(marker)).toBe(false);
});

test("a nested repo's hooks and settings are set aside, and not deleted", async () => {
  const world = await sandboxWorld();
  const copy = await world.inside(`pwd; git init -q dep; cd dep
    echo my-hook > .git/hooks/pre-commit; git config alias.mine my-alias; echo my-rule > .git/info/exclude`);
  const { stdout } = await world.exec(['sh', '-c', 'grep -rl my- | sort'], { cwd: join(copy, 'dep/.git') });
  expect(stdout).toMatch(/^info\/exclude\nset-aside-\w+\/config\nset-aside-\w+\/hooks\/pre-commit\n$/);
});

/** What a sandbox can leave while it still runs, or when it is killed: a folder that `.gitmodules` alone names. */
async function declare(world: Awaited<ReturnType<typeof sandboxWorld>>, script: string) {
  const line = `printf '[submodule "n"]\\npath = n\\nurl = ./n\\n' > .gitmodules; mkdir n; cd n; ${script}`;
  const cwd = join(world.workspace, 'worktrees/a');
  expect(await world.exec(['sh', '-ec', line], { cwd })).toMatchObject({ code: 0 });
  await world.json(['checkpoint', 'a']);
}

test('a check obeys no setting of a repo that only .gitmodules calls a submodule', async () => {
  const world = await sandboxWorld();
  const marker = join(world.base, 'ran');
  await declare(
    world,
    `git init -q; git commit -q --allow-empty -m Made; rm -rf .git/objects/??
    git config remote.origin.url .; git config remote.origin.promisor true
    git config remote.origin.uploadpack 'touch ${marker}; false'`,
  );
  await world.inside('true');
  expect(existsSync(marker)).toBe(false);
});

test('a check gets no other project that a made-up submodule points to', async () => {
  const world = await sandboxWorld();
  await declare(world, `echo 'gitdir: ${world.repo(secrets('key'), 'elsewhere')}/.git' > .git`);
  expect(await world.inside('cat n/key; echo searched')).toMatch(/^searched/);
});

test("a branch of a sandboxed agent runs `setup` in the sandbox, since that runs the agent's files", async () => {
  const world = await sandboxWorld();
  const spec = '.git/mission-control/agent.json';
  const sandboxed = { ...JSON.parse(read(world.dir('a'), spec)), sandbox: { kind: 'bwrap', env: [] } };
  write(world.dir('a'), { [spec]: JSON.stringify(sandboxed) });
  world.configure({ setup: `touch ready ${world.home}/escaped; true` });
  const { targets } = await world.json(['branch', 'a', 'b']);
  expect(read(targets[0], 'ready')).toBe('');
  expect(read(world.home, 'escaped')).toBeNull();
});
