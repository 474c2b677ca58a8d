import * as v from 'valibot';
import { parseJson } from '../../../domain/events';
import type { StorySource } from './dependencies';
import { fencesIn } from './fences';

/** Which stories of a Markdown list may run side by side, where the list says so: by spec-kit's [P], or by Kiro's graph. */

const TasksSchema = v.array(v.union([v.string(), v.number()]));
const GraphSchema = v.object({ waves: v.array(v.union([TasksSchema, v.object({ tasks: TasksSchema })])) });

type MayShare = (one: StorySource, other: StorySource) => boolean;

function isTagged({ fields }: StorySource): boolean {
  return /^(\[\w+\] *)*\[P\]/.test(String(fields.title));
}

const byTags: MayShare = (one, other) => isTagged(one) && isTagged(other) && one.heading === other.heading;

/** The graph orders subtasks. Two stories share a wave only if all their subtasks do. */
function byGraph(stories: readonly StorySource[], text: string): MayShare | undefined {
  const fences = text.includes('"waves"') ? fencesIn(text) : [];
  const graph = fences.map((fence) => parseJson(fence.text)).find((value) => v.is(GraphSchema, value));
  if (!graph) return undefined;
  const waves = graph.waves.map((wave) => (Array.isArray(wave) ? wave : wave.tasks).map((task) => `${task}.`));
  const ownWaves = ({ fields }: StorySource): number[] => {
    const number = `${/^\W*(\d+(?:\.\d+)*)/.exec(String(fields.title))?.[1]}.`;
    return waves.flatMap((tasks, at) => (tasks.some((task) => task.startsWith(number)) ? at : []));
  };
  const known = new Map(stories.map((story) => [story, ownWaves(story)]));
  return (one, other) => {
    const [own = [], others = []] = [known.get(one), known.get(other)];
    return own.length > 0 && others.length > 0 && Math.max(...others) <= Math.min(...own);
  };
}

/** The wave of each story, or none where the list has no such marks. */
export function wavesOf(stories: readonly StorySource[], text: string): number[] {
  const mayShare = byGraph(stories, text) ?? (stories.some(isTagged) ? byTags : undefined);
  if (!mayShare) return [];
  let [wave, first] = [0, 0];
  return stories.map((story, at) => {
    if (!stories.slice(first, at).every((earlier) => mayShare(earlier, story))) [wave, first] = [wave + 1, at];
    return wave;
  });
}
