import { viewAgent } from '../../core/fleet/agent-reader';
import { readDocument, writeDocument } from '../../data/os/documents';
import { sizeOf, stampOf, statOf } from '../../data/os/files';
import { configOrDefaults } from '../../data/store/config';
import { AgentPaths } from '../../data/store/paths';
import { MAX_DOCUMENT_BYTES } from '../../domain/bounds';
import { Refusal } from '../../domain/refusal';
import { type Coordinated, coordinate } from './coordinator';
import type { Event, Moment } from './events';
import { observe } from './observe';
import { automationFile, withStateLock } from './paths';
import { emptyState, type State, StateSchema } from './state';

/** Refuses new items once the file is half as large as we can read, which leaves room for their wakes and results. */
const MOST_STATE_BYTES = MAX_DOCUMENT_BYTES / 2;

function requireRoom(path: string): void {
  if (sizeOf(path) <= MOST_STATE_BYTES) return;
  throw new Refusal(
    'too_many',
    `${path} has grown past ${MOST_STATE_BYTES} bytes, so nothing more is added.`,
    'Remove some tasks or loops first, as with `mission-control task prune`.',
  );
}

/** A paused agent's wakes wait for it. */
function awaitsItsUser(agent: AgentPaths): boolean {
  const view = statOf(agent.dir) && viewAgent(agent);
  return !!view && view.awaitsUser && !view.pauseAsked;
}

/** The state of one workspace. A process that lives long keeps its store, and reads the file only when it has changed. */
export class Store {
  readonly root: string;
  private stamp: string | undefined;
  private state: State = emptyState(crypto.randomUUID());
  private unsaved = false;

  constructor(root: string) {
    this.root = root;
  }

  /** The state as it is now, with what the agents have done since it was saved. It writes nothing. */
  read(): State {
    this.catchUp(this.moment());
    return this.state;
  }

  /** Dispatches the events that `decide` gives for the newest state. Either all of them are saved, or none. */
  change(decide: (state: State) => Event[]): Coordinated {
    return withStateLock(this.root, () => {
      const moment = this.moment();
      this.catchUp(moment);
      const result: Coordinated = { state: this.state, events: [] };
      for (const event of decide(this.state)) {
        if (event.type.startsWith('add_')) requireRoom(automationFile(this.root, 'state.json'));
        const { state, events } = coordinate(result.state, event, moment);
        result.state = state;
        result.events = result.events.concat(events);
      }
      if (this.unsaved || result.state !== this.state) this.save(result.state);
      return result;
    });
  }

  dispatch(...events: Event[]): Coordinated {
    return this.change(() => events);
  }

  private moment(): Moment {
    const { leaseSeconds, backlog } = configOrDefaults(this.root);
    const isStopped = (name: string): boolean => awaitsItsUser(new AgentPaths(this.root, name));
    return { at: Date.now(), leaseMs: leaseSeconds * 1000, backlog, isStopped };
  }

  private save(state: State): void {
    const path = automationFile(this.root, 'state.json');
    writeDocument(path, state, true);
    this.state = state;
    this.stamp = stampOf(statOf(path));
    this.unsaved = false;
  }

  /** Cursors alone are not worth a save: reading the same lines again gives the same state. */
  private catchUp(moment: Moment): void {
    const path = automationFile(this.root, 'state.json');
    const stamp = stampOf(statOf(path));
    if (stamp !== this.stamp) {
      this.state = readDocument(path, StateSchema) ?? emptyState(crypto.randomUUID());
      this.stamp = stamp;
      this.unsaved = false;
    }
    const { cursors, seen } = observe(this.root, this.state, moment.at);
    let state = this.state;
    for (const { at, event } of seen) state = coordinate(state, event, { ...moment, at }).state;
    state = coordinate(state, { type: 'time_passed' }, moment).state;
    this.unsaved ||= state !== this.state;
    this.state = { ...state, cursors };
  }
}
