import { expect, onTestFinished, test, vi } from 'vitest';
import { aloneOptions, argumentsFor, canBeServed } from '../../src/harnesses/codex/arguments';
import { makeWorld } from '../support/world';

function emptyHome(): string {
  const { home } = makeWorld();
  vi.stubEnv('CODEX_HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return home;
}

test.each([
  ['--yolo -s read-only', '-s read-only'],
  ['--approve-for-me -s read-only', '-s read-only'],
  ['--yolo -s danger-full-access', '--yolo -s danger-full-access'],
  ['-p a -c x=1 --add-dir a --profile=b -c y=2 --add-dir b', '-c x=1 --add-dir a --profile=b -c y=2 --add-dir b'],
])('of %s, Codex gets %s', (given, passed) => {
  expect(argumentsFor({ args: given.split(' '), cwd: emptyHome() }).join(' ')).toBe(passed);
});

test('with --oss, there is a server only where it can be told the provider', () => {
  const cwd = emptyHome();
  expect(canBeServed(['--oss'], cwd)).toBe(false);
  expect(canBeServed(['--oss', '--local-provider', 'ollama'], cwd)).toBe(true);
});

test('alone and read-only, it is given no folder to write to', () => {
  expect(aloneOptions(['--add-dir', 'a', '-s', 'read-only'], emptyHome())).toEqual(['-s', 'read-only']);
});
