import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import which from 'which';
import { makeRepo } from '../../../data/git/repo';
import { withScratch } from '../../../data/os/files';
import { expandHome } from '../../../data/os/home';
import { configPath, readConfig } from '../../../data/store/config';
import { bundlePath } from '../../../data/store/paths';
import type { Sandbox } from '../../../domain/agent';
import { Refusal } from '../../../domain/refusal';
import { lastLines } from '../../../domain/text';
import { inBubblewrap } from './bwrap';
import { inContainer } from './container';
import type { Command, Policy } from './mounts';

const PROBE_MS = 120_000;
const PROBE = 'for name; do command -v "$name" >/dev/null || { echo "it has no $name" >&2; exit 1; }; done';

/** The command that runs `argv` in the sandbox. There is no way from here to a run on the host. */
export function sandboxed(policy: Policy, argv: string[]): Command {
  const { kind } = policy.sandbox;
  const program = which.sync(kind, { nothrow: true });
  if (!program) {
    const hint = `Install ${kind === 'bwrap' ? 'bubblewrap, which needs Linux' : kind}, or choose another --sandbox.`;
    throw new Refusal('sandbox_missing', `${kind} is not on the PATH, and nothing runs without its sandbox.`, hint);
  }
  const { read, args, image } = readConfig(policy.root).sandbox;
  const paths = read.map((path) => resolve(policy.root, expandHome(path)));
  const command =
    kind === 'bwrap' ? inBubblewrap(policy, argv, paths, args) : inContainer(policy, argv, paths, [...args, image]);
  return { ...command, argv: command.argv.with(0, program) };
}

/** Starts the sandbox once, and looks for `programs` in it. */
export function requireSandbox(root: string, sandbox: Sandbox, programs: string[]): void {
  const { status, stderr, error } = withScratch((scratch) => {
    makeRepo(scratch);
    const policy = { root, sandbox, worktree: { path: scratch, commonDir: join(scratch, '.git') }, env: {} };
    const { argv, env } = sandboxed(policy, ['/bin/sh', '-c', PROBE, 'sh', 'node', ...programs]);
    return spawnSync(argv[0] ?? '', argv.slice(1), { env, encoding: 'utf8', timeout: PROBE_MS });
  });
  if (status === 0) return;
  const { kind } = sandbox;
  const build = `${kind} build -t ${readConfig(root).sandbox.image} - < ${bundlePath('../Dockerfile')}`;
  throw new Refusal(
    'sandbox_missing',
    `The ${kind} sandbox does not work: ${error?.message ?? lastLines(stderr, 4).join('\n')}`,
    `${kind === 'bwrap' ? 'It needs user namespaces, and sees only the programs on the PATH and what "sandbox.read" names' : `Its image is made by \`${build}\``}. See also "sandbox" in ${configPath(root)}.`,
  );
}
