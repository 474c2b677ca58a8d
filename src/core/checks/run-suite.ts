import { type CommandResult, shellLine } from '../../data/os/run-command';
import type { Suite } from '../../domain/check';
import { type Candidate, readSurroundings, type Surroundings } from '../checkout/candidate';
import { type CheckContext, withCopy } from './copy-pool';
import { UNATTENDED } from './run-check';

/** The one runner of suites. */

interface SuiteRun {
  candidate: Candidate;
  suite: Suite;
  /** Where they have been read already. */
  around?: Surroundings;
  /** Runs `setup` even if nothing that it depends on has changed. */
  afresh?: boolean;
  /** Goes on after a command has failed. */
  runsAll?: boolean;
  /** For each command, a file for its output. */
  logs?: string[];
}

interface CommandEnd extends CommandResult {
  command: string;
  isSetup: boolean;
}

export interface SuiteEnd {
  /** How each command ended. If `setup` failed, it is the only one. */
  ends: CommandEnd[];
  /** After a failure: what the copy lacks. */
  remarks: string[];
  /** A failure says little about the files: a command was cut short, could not run, met a busy port or lacked a submodule. */
  isDoubtful: boolean;
  /** A command ran git, so its verdict may rest on the commit's message, parents or branch. */
  mayUseGit: boolean;
}

/** How a shell says that it could not run a program. */
const NOT_RUN = [126, 127];
const BUSY_PORT = /EADDRINUSE|address already in use|port is already allocated/i;

function isDoubtful({ exitCode, isSetup, output }: CommandEnd): boolean {
  return exitCode !== 0 && (exitCode === null || isSetup || NOT_RUN.includes(exitCode) || BUSY_PORT.test(output));
}

export function runSuite(run: SuiteRun, context: CheckContext): Promise<SuiteEnd> {
  const { candidate, suite, around = readSurroundings(candidate, suite), afresh, runsAll, logs } = run;
  const { setup = '', commands, timeoutSeconds } = suite;
  return withCopy(candidate.repo, suite, context, async (copy) => {
    const ends: CommandEnd[] = [];
    const note = (command: string, end: CommandResult, isSetup = false): void => {
      // An agent that is sent the output must mend its own files, and not the copy's.
      ends.push({ ...end, command, isSetup, output: end.output.replaceAll(`${copy.place.path}/`, '') });
    };
    const hasFailed = (): boolean => ends.some(({ exitCode }) => exitCode !== 0);
    const failure = await copy.load(candidate, around, afresh);
    if (failure) note(setup, failure, true);
    for (const [at, command] of failure ? [] : commands.entries()) {
      context.progress(`Running ${command}`);
      const env = { ...UNATTENDED, ...copy.repo.tracing() };
      note(command, await copy.run({ argv: shellLine(command), env, timeoutSeconds, outputFile: logs?.[at] }));
      if (hasFailed() && !runsAll) break;
    }
    return {
      ends,
      remarks: hasFailed() ? copy.remarks(candidate) : [],
      isDoubtful: ends.some(isDoubtful) || (hasFailed() && copy.unfilled.length > 0),
      // In a sandbox, git cannot write its trace.
      mayUseGit: !!suite.sandbox || copy.repo.wasTraced(),
    };
  });
}
