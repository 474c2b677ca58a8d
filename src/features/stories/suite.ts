import { suiteOf } from '../../core/checks/suite';
import { readConfig } from '../../data/store/config';
import { commandsOf, type Suite } from '../../domain/check';
import type { RunSettings } from '../../domain/pipeline/run';

/** The config's suite, with what a run knows better: its checks, their time-out and its sandbox. */
export function suiteOfRun(root: string, { checks, sandbox, checkMinutes }: RunSettings): Suite {
  const usual = suiteOf(readConfig(root));
  return {
    ...usual,
    commands: commandsOf(checks),
    sandbox: sandbox ?? usual.sandbox,
    timeoutSeconds: checkMinutes * 60,
  };
}
