import { existsSync } from 'node:fs';
import { shownOutput } from '../data/os/command-output';
import { logError } from '../data/os/debug-log';
import { type StoryView, storyView } from '../domain/pipeline/story-view';
import { messageOf } from '../domain/refusal';
import { automationFile, monitorFile } from '../features/automation/paths';
import { hasBackgroundWork } from '../features/automation/runner/driver';
import { livingRunner } from '../features/automation/runner/presence';
import type { State } from '../features/automation/state';
import { Store } from '../features/automation/store';
import { DRIVERS } from '../features/stories/drivers';
import { readRun, runFile } from '../features/stories/store';
import { type Source, type SourceContext, stampOfFiles } from './source';

const NO_RUNNER = 'Work waits and no runner is alive. Press 3 and R, or run `mission-control runner`.';
const OUTPUT_EVERY_MS = 250;

interface Output {
  stamp: string;
  lines: string[];
}

interface Stories {
  stamp: string;
  stories: StoryView[];
}

/** Tasks, goals, stories, loops, monitors and wakes, and the monitors' output while it is on screen. */
export function automationSource(context: SourceContext): Source {
  const { root } = context.workspace;
  const store = new Store(root);
  let printed = new Map<number, Output>();
  let storiesByGoal = new Map<number, Stories>();
  let following: NodeJS.Timeout | undefined;
  let isWatching = false;

  function read(): State {
    const state = store.read();
    context.offer('automation', {
      tasks: state.tasks.items,
      goals: state.goals.items,
      loops: state.loops.items,
      monitors: state.monitors.items,
      wakes: state.wakes.items,
      hasRunner: livingRunner(root) !== undefined,
    });
    readRuns();
    return state;
  }

  function readRuns(): void {
    const known = storiesByGoal;
    const goals = context.data().automation.goals.filter(({ run, status }) => run && status !== 'archived');
    storiesByGoal = new Map(goals.map(({ id }) => [id, storiesOf(String(id), known.get(id))]));
    const runs = [...storiesByGoal];
    for (const id of known.keys()) if (!storiesByGoal.has(id)) context.notice(`run ${id}`, []);
    if (runs.every(([id, found]) => known.get(id) === found)) return;
    context.publish({ stories: Object.fromEntries(runs.map(([id, { stories }]) => [id, stories])) });
  }

  function storiesOf(id: string, known?: Stories): Stories {
    const stamp = stampOfFiles(runFile(root, id, 'run.json'));
    if (known?.stamp === stamp) return known;
    try {
      const run = readRun(root, id);
      context.notice(`run ${id}`, []);
      return { stamp, stories: run?.stories.map((story) => storyView(run, story)) ?? [] };
    } catch (error) {
      logError(`reading run ${id}`, error);
      context.notice(`run ${id}`, [messageOf(error)]);
      return { stamp, stories: [] };
    }
  }

  function readOutputs(): void {
    const known = printed;
    printed = new Map(context.data().automation.monitors.map(({ id, tag }) => [id, outputOf(tag, known.get(id))]));
    const outputs = [...printed];
    if (outputs.every(([id, { stamp }]) => known.get(id)?.stamp === stamp)) return;
    context.publish({ outputs: Object.fromEntries(outputs.map(([id, { lines }]) => [id, lines])) });
  }

  function outputOf(tag: string, known?: Output): Output {
    const path = monitorFile(root, tag, 'log');
    try {
      const stamp = stampOfFiles(path);
      return known?.stamp === stamp ? known : { stamp, lines: shownOutput(path) };
    } catch (error) {
      logError("reading a monitor's output", error);
      return { stamp: 'unreadable', lines: [messageOf(error)] };
    }
  }

  return {
    /** The warning is raised only here: a command saves its work a moment before it starts the runner. */
    poll(): void {
      const path = automationFile(root, 'state.json');
      if (!isWatching && !existsSync(path)) return;
      if (!isWatching) context.watch(path, read);
      isWatching = true;
      const state = read();
      const isUnserved =
        !context.data().automation.hasRunner &&
        (hasBackgroundWork(state, Date.now()) || DRIVERS.some((driver) => driver.hasWork(root)));
      context.notice('runner', isUnserved ? [NO_RUNNER] : []);
    },
    show(part): void {
      clearInterval(following);
      if (part !== 'outputs') return;
      following = setInterval(readOutputs, OUTPUT_EVERY_MS).unref();
      readOutputs();
    },
    close(): void {
      clearInterval(following);
    },
  };
}
