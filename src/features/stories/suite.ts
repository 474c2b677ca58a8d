import { suiteOf } from '../../core/checks/suite';
import { readConfig } from '../../data/store/config';
import { withTrusted } from '../../data/store/project';
import { commandsOf, type Suite } from '../../domain/check';
import type { RunSettings } from '../../domain/pipeline/run';

/** The config's suite, with what a run knows better: its checks, their time-out and its sandbox. */
export function suiteOfRun(root: string, { checks, sandbox, checkMinutes, project }: RunSettings): Suite {
  const usual = suiteOf(withTrusted(readConfig(root), project));
  return {
    ...usual,
    commands: commandsOf(checks),
    sandbox: sandbox ?? usual.sandbox,
    timeoutSeconds: checkMinutes * 60,
  };
}
