import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { orElse } from '../os/files';
import { anyExit, userGit } from './git';

type Place = Pick<Target, 'path' | 'gitDir'>;

/** The git folders of the submodules in `gitDir`, at any depth. A submodule's name can hold slashes. */
function moduleFolders(gitDir: string, folder = join(gitDir, 'modules')): string[] {
  const entries = orElse(() => readdirSync(folder, { withFileTypes: true }), []).filter((entry) => entry.isDirectory());
  return entries
    .map(({ name }) => join(folder, name))
    .flatMap((path) => (existsSync(join(path, 'HEAD')) ? [path, ...moduleFolders(path)] : moduleFolders(gitDir, path)));
}

/** A worktree and its git folder name each other, and so do its submodules. This mends that after either has moved. */
export function relinkWorktree(old: Place, now: Place): void {
  writeFileSync(join(now.path, '.git'), `gitdir: ${now.gitDir}\n`);
  writeFileSync(join(now.gitDir, 'gitdir'), `${join(now.path, '.git')}\n`);
  for (const module of moduleFolders(now.gitDir)) {
    const config = ['config', '--file', join(module, 'config'), 'core.worktree'];
    const oldModule = join(old.gitDir, relative(now.gitDir, module));
    const oldFolder = resolve(oldModule, userGit('/')(config, { allow: anyExit }).text);
    const folder = join(now.path, relative(old.path, oldFolder));
    if (!isAtOrUnder(oldFolder, old.path) || !existsSync(join(folder, '.git'))) continue;
    userGit('/')([...config, relative(module, folder)]);
    writeFileSync(join(folder, '.git'), `gitdir: ${relative(folder, module)}\n`);
  }
}
