import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { listFolder, realPath } from '../../data/os/files';
import { expandHome } from '../../data/os/home';
import type { Variables } from '../../domain/variables';

const MISE_FILE = /^\.?(mise(\.\w+)*\.toml|mise|config|tool-versions)$/;

/** What mise says of the settings in the checkout itself. undefined without mise, or without such settings. */
export function isTrustedByMise(checkout: string): boolean | undefined {
  if (!listFolder(checkout).some((name) => MISE_FILE.test(name))) return undefined;
  const { stdout } = spawnSync('mise', ['trust', '--show'], { cwd: checkout, encoding: 'utf8', timeout: 10_000 });
  const rows = [...(stdout ?? '').matchAll(/^(.+): (un)?trusted$/gm)];
  const own = rows.find(([, folder = '']) => realPath(expandHome(folder)) === checkout);
  return own && !own[2];
}

/** mise trusts by path, so a new folder has to be given the trust that the user gave their checkout. */
export function miseTrust(checkouts: readonly string[], folder: string): Variables {
  if (!checkouts.slice(0, 2).some(isTrustedByMise)) return {};
  return { MISE_TRUSTED_CONFIG_PATHS: [process.env.MISE_TRUSTED_CONFIG_PATHS || [], folder].flat().join(delimiter) };
}
