import { type Run, type Story, unpricedTokensOf } from '../../domain/pipeline/run';
import { authorOf, storyCounts, storyView } from '../../domain/pipeline/story-view';
import { formatDuration, formatSpend, oneLine, plural } from '../../domain/text';
import { resetTime } from '../../domain/usage-limit';

interface ImplementerScore {
  harness: string;
  /** The stories that it worked on, those that passed on its work, and its attempts at them. */
  tried: number;
  passed: number;
  attempts: number;
}

/** The implementers that answered, by pass rate and then by the fewest attempts for a story. */
function ranking(stories: readonly Story[]): ImplementerScore[] {
  const standings = new Map<string, ImplementerScore>();
  for (const story of stories.filter(({ status }) => status !== 'pending')) {
    const author = story.status === 'passed' ? authorOf(story) : null;
    const harnesses = story.stages.flatMap(({ stage, answered, harness }) =>
      stage === 'implement' && answered ? harness : [],
    );
    if (author && !harnesses.includes(author)) harnesses.push(author);
    for (const harness of new Set(harnesses)) {
      const { tried, passed, attempts } = standings.get(harness) ?? { tried: 0, passed: 0, attempts: 0 };
      standings.set(harness, {
        harness,
        tried: tried + 1,
        passed: passed + Number(harness === author),
        attempts: attempts + harnesses.filter((other) => other === harness).length,
      });
    }
  }
  return [...standings.values()].sort(
    (a, b) => b.passed / b.tried - a.passed / a.tried || a.attempts / a.tried - b.attempts / b.tried,
  );
}

export function recommendations(stories: readonly Story[]): string[] {
  const standings = ranking(stories);
  if (!standings.length) return [];
  return [
    ...standings.map(
      ({ harness, passed, tried, attempts }) =>
        `${harness} passed ${passed} of ${tried}, in ${plural(attempts, 'attempt')}.`,
    ),
    `Suggested ladder: ${standings.map(({ harness }) => harness).join(',')}`,
  ];
}

/** Why the run is as it is, in a line. */
export function summaryOf({ status, stories, stop, pushed, waitsUntil }: Run): string {
  const remarks = [
    waitsUntil && `It waits for a usage limit to end at ${resetTime(waitsUntil, Date.now())}.`,
    status === 'cancelled' && 'It was cancelled.',
    stop?.message,
    pushed?.ok === false && 'The push failed.',
  ];
  return [`${storyCounts(stories)}.`, ...remarks].filter(Boolean).join(' ');
}

/** Empty for a run that has cost nothing yet. */
export function costText(run: Run): string {
  const unpriced = unpricedTokensOf(run);
  const lacking = unpriced && `${unpriced.toLocaleString('en-US')} tokens that have no price and are not counted`;
  return [formatSpend(run.cost, 0), lacking].filter(Boolean).join(', and ');
}

function section(heading: string, lines: string[]): string {
  return `## ${heading}\n\n${lines.map((line) => `- ${oneLine(line, 600)}`).join('\n') || 'Nothing.'}`;
}

export function retroText(run: Run, patternsFile: string): string {
  const stories = run.stories.map((story) => storyView(run, story));
  const facts = {
    version: 1,
    goal: Number(run.id),
    title: run.title,
    outcome: run.status,
    branch: run.branch,
    started: new Date(run.startedAt).toISOString(),
    seconds: Math.round(((run.endedAt ?? run.startedAt) - run.startedAt) / 1000),
    cost: run.cost,
    unpricedTokens: unpricedTokensOf(run),
    ladder: ranking(run.stories).map(({ harness }) => harness),
  };
  // JSON is YAML, whatever a title holds.
  const frontMatter = [
    ...Object.entries(facts).map(([key, value]) => `${key}: ${JSON.stringify(value)}`),
    'stories:',
    ...stories.map(
      ({ id, status, attempts, harness, ms, cost }) =>
        `  - ${JSON.stringify({ id, outcome: status, attempts, harness, seconds: Math.round(ms / 1000), cost })}`,
    ),
  ];
  const row = (cells: (string | number)[]): string =>
    `| ${cells.map((cell) => oneLine(String(cell)).replaceAll('|', '\\|')).join(' | ')} |`;
  const rows = stories.map(({ id, title, status, attempts, harness, ms, cost }) =>
    row([`${id}: ${title}`, status, attempts, harness ?? '', formatDuration(ms), formatSpend(cost, 0)]),
  );
  const worked = stories.filter(({ status, stages }) => status === 'passed' && stages.length);
  const failures = stories.flatMap(({ id, stages, status, verdict, setAside }) => [
    ...stages.flatMap(({ stage, attempt, failure }) =>
      failure ? [`${id}, ${attempt ? `attempt ${attempt}` : 'recheck'}, ${stage}: ${failure}`] : [],
    ),
    ...(status === 'skipped'
      ? [`${id} needs a person. ${setAside ? `Its commits are on ${setAside}.` : verdict}`]
      : []),
  ]);
  const header = ['Story', 'Outcome', 'Attempts', 'Harness', 'Time', 'Cost'];
  return `${[
    `---\n${frontMatter.join('\n')}\n---`,
    `# Retro: ${run.title}`,
    [summaryOf(run), costText(run) && `Cost: ${costText(run)}.`].filter(Boolean).join(' '),
    [row(header), row(header.map(() => '---')), ...rows].join('\n'),
    section(
      'What worked',
      worked.map(({ id, harness, verdict }) => `${id}${harness ? `, by ${harness}` : ''}: ${verdict}`),
    ),
    section('What did not', [...failures, ...(run.pushed?.ok === false ? [`Push: ${run.pushed.message}`] : [])]),
    section('Recommendations', recommendations(run.stories)),
    section('Patterns', run.patterns),
    `The next run takes its patterns from ${patternsFile}, which you can edit.`,
  ].join('\n\n')}\n`;
}
