import { existsSync } from 'node:fs';
import { shownOutput } from '../data/os/command-output';
import { logError } from '../data/os/debug-log';
import { stampOf, statOf } from '../data/os/files';
import { type AutomationView, EMPTY_FEED, type FeedData } from '../domain/feed';
import { type StoryView, storyView } from '../domain/pipeline/story-view';
import { messageOf } from '../domain/refusal';
import { automationFile, monitorFile } from '../features/automation/paths';
import { hasBackgroundWork } from '../features/automation/runner/driver';
import { livingRunner } from '../features/automation/runner/presence';
import type { State } from '../features/automation/state';
import { Store } from '../features/automation/store';
import { DRIVERS } from '../features/stories/drivers';
import { readRun, runFile } from '../features/stories/store';
import type { Source, SourceContext } from './source';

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
export class AutomationSource implements Source {
  private readonly context: SourceContext;
  private readonly store: Store;
  private view = EMPTY_FEED.automation;
  private outputs = new Map<number, Output>();
  private runs = new Map<number, Stories>();
  private following: NodeJS.Timeout | undefined;
  private isWatching = false;

  constructor(context: SourceContext) {
    this.context = context;
    this.store = new Store(context.workspace.root);
  }

  /** The warning is raised only here: a command saves its work a moment before it starts the runner. */
  poll(): void {
    const { root } = this.store;
    const path = automationFile(root, 'state.json');
    if (!this.isWatching && !existsSync(path)) return;
    if (!this.isWatching) this.context.watch(path, () => this.read());
    this.isWatching = true;
    const state = this.read();
    const isUnserved =
      !this.view.hasRunner && (hasBackgroundWork(state, Date.now()) || DRIVERS.some((driver) => driver.hasWork(root)));
    this.context.notice('runner', isUnserved ? [NO_RUNNER] : []);
  }

  show(part: keyof FeedData | null): void {
    this.close();
    if (part !== 'outputs') return;
    this.following = setInterval(() => this.readOutputs(), OUTPUT_EVERY_MS).unref();
    this.readOutputs();
  }

  close(): void {
    clearInterval(this.following);
  }

  private read(): State {
    const state = this.store.read();
    const automation: AutomationView = {
      tasks: state.tasks.items,
      goals: state.goals.items,
      loops: state.loops.items,
      monitors: state.monitors.items,
      wakes: state.wakes.items,
      hasRunner: livingRunner(this.store.root) !== undefined,
    };
    if (Object.entries(automation).some(([key, value]) => Reflect.get(this.view, key) !== value)) {
      this.view = automation;
      this.context.publish({ automation });
    }
    this.readRuns();
    return state;
  }

  private readRuns(): void {
    const known = this.runs;
    const goals = this.view.goals.filter(({ run, status }) => run && status !== 'archived');
    this.runs = new Map(goals.map(({ id }) => [id, this.storiesOf(String(id), known.get(id))]));
    const runs = [...this.runs];
    for (const id of known.keys()) if (!this.runs.has(id)) this.context.notice(`run ${id}`, []);
    if (runs.every(([id, found]) => known.get(id) === found)) return;
    this.context.publish({ stories: Object.fromEntries(runs.map(([id, { stories }]) => [id, stories])) });
  }

  private storiesOf(id: string, known?: Stories): Stories {
    const { root } = this.store;
    const stamp = stampOf(statOf(runFile(root, id, 'run.json')));
    if (known?.stamp === stamp) return known;
    try {
      const run = readRun(root, id);
      this.context.notice(`run ${id}`, []);
      return { stamp, stories: run?.stories.map((story) => storyView(run, story)) ?? [] };
    } catch (error) {
      logError(`reading run ${id}`, error);
      this.context.notice(`run ${id}`, [messageOf(error)]);
      return { stamp, stories: [] };
    }
  }

  private readOutputs(): void {
    const known = this.outputs;
    this.outputs = new Map(this.view.monitors.map(({ id, tag }) => [id, this.outputOf(tag, known.get(id))]));
    const outputs = [...this.outputs];
    if (outputs.every(([id, { stamp }]) => known.get(id)?.stamp === stamp)) return;
    this.context.publish({ outputs: Object.fromEntries(outputs.map(([id, { lines }]) => [id, lines])) });
  }

  private outputOf(tag: string, known?: Output): Output {
    const path = monitorFile(this.store.root, tag, 'log');
    try {
      const stamp = stampOf(statOf(path));
      return known?.stamp === stamp ? known : { stamp, lines: shownOutput(path) };
    } catch (error) {
      logError("reading a monitor's output", error);
      return { stamp: 'unreadable', lines: [messageOf(error)] };
    }
  }
}
