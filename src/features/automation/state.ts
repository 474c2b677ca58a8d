import * as v from 'valibot';
import { GoalSchema, LoopSchema, MonitorSchema, TaskSchema, WakeSchema } from '../../domain/automation/items';

export interface Family<Item> {
  /** Ids rise, and are never given out again. */
  nextId: number;
  items: Item[];
}

function family<Item>(item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Family<Item>> {
  return v.object({ nextId: v.pipe(v.number(), v.safeInteger()), items: v.array(item) });
}

/** Work in the outside world. Each is safe to do twice, since a kill can fall between doing it and saying so. */
const ChoreSchema = v.variant('effect', [
  v.object({ effect: v.literal('send_wake'), id: v.number() }),
  v.object({
    effect: v.picklist(['start_monitor', 'end_monitor', 'discard_output']),
    id: v.number(),
    tag: MonitorSchema.entries.tag,
  }),
]);
export type Chore = v.InferOutput<typeof ChoreSchema>;

/** How far an agent's logs were read. */
const CursorSchema = v.object({
  agent: v.string(),
  /** Tells it from a later agent of the same name. */
  identity: v.nullable(v.string()),
  audit: v.number(),
  unrecorded: v.number(),
  /** The tool calls that run `git commit` and have no result yet. */
  commits: v.array(v.string()),
  /** Whether this run's failure was told already. */
  failed: v.boolean(),
});
export type Cursor = v.InferOutput<typeof CursorSchema>;

export const StateSchema = v.object({
  version: v.literal(1),
  /** Keeps the ids of wakes apart from those of a state file that was moved aside. */
  epoch: v.string(),
  tasks: family(TaskSchema),
  loops: family(LoopSchema),
  wakes: family(WakeSchema),
  monitors: family(MonitorSchema),
  goals: family(GoalSchema),
  effects: v.array(ChoreSchema),
  cursors: v.array(CursorSchema),
});
export type State = v.InferOutput<typeof StateSchema>;

export function emptyState(epoch: string): State {
  const none = { nextId: 1, items: [] };
  return {
    version: 1,
    epoch,
    tasks: none,
    loops: none,
    wakes: none,
    monitors: none,
    goals: none,
    effects: [],
    cursors: [],
  };
}
