import type { StageRecord, Story } from '../../domain/pipeline/run';
import { STORY_GLYPHS, type StoryView } from '../../domain/pipeline/story-view';
import { formatDuration, formatSpend, oneLine, plural } from '../../domain/text';
import { paragraphs, prose, type Row, visiting } from '../board/rows';
import { gap, type Line, pad, spaced, span, spread, type Tone } from '../parts/line';

const TONES: Record<Story['status'], Tone> = { pending: 'faint', running: 'good', passed: 'good', skipped: 'bad' };
const LEAST_TITLE = 24;

/** The stage while it runs, and then the verdict. */
function standing({ status, stage }: StoryView): string {
  if (status === 'skipped') return 'SKIPPED';
  return status === 'running' && stage ? stage : status;
}

/** The facts keep to columns, and the first ones give way in a narrow pane. */
function storyLine(story: StoryView, width: number): Line {
  const { id, title, status, attempts, harness, cost } = story;
  const columns = [
    pad([span(formatSpend(cost, 0), 'faint')], 7),
    pad([span(harness ?? '', 'faint')], 6),
    pad([span(attempts ? `try ${attempts}` : '', attempts > 1 ? 'warn' : 'faint')], 6),
    pad([span(standing(story), TONES[status])], 9),
  ];
  const facts = spaced(columns.slice(-Math.max(1, Math.floor((width - LEAST_TITLE) / 8))), 1);
  const name = span(title, status === 'skipped' ? 'bad' : 'plain');
  return spread([gap(2), span(STORY_GLYPHS[status], TONES[status]), span(` ${id} `, 'faint'), name], facts, width);
}

function stageLines({ stage, attempt, harness, agent, cost, ms, failure }: StageRecord, width: number): Line[] {
  const mark = failure ? span('✗ ', 'bad') : span('✓ ', 'good');
  const facts = [agent && harness, formatDuration(ms), formatSpend(cost, 0)].filter(Boolean).join('  ');
  return [
    spread(
      [mark, span(stage === 'recheck' ? 'recheck: rebase' : `${attempt ? `try ${attempt}` : 'recheck'}: ${stage}`)],
      [span(facts, 'faint')],
      width,
    ),
    ...prose(failure, width - 2, 'faint').map((line) => [gap(2), ...line]),
  ];
}

function storyDetail(story: StoryView, width: number): Line[] {
  const { title, status, stage, attempts, harness, agent, cost, verdict, setAside, criteria, stages } = story;
  const facts = [
    status === 'skipped' ? 'skipped: it needs a person' : status,
    status === 'running' ? `${stage}, attempt ${attempts}` : attempts > 0 && plural(attempts, 'attempt'),
    harness,
    formatSpend(cost, 0),
  ];
  return paragraphs(
    [
      ...prose(title, width, 'strong'),
      ...prose(facts.filter(Boolean).join(' · '), width, TONES[status]),
      ...prose(oneLine(verdict?.split('\n')[0] ?? '', 2000), width),
      ...prose(setAside && `Its commits are on ${setAside}.`, width, 'faint'),
    ],
    stages.flatMap((record) => stageLines(record, width)),
    criteria.flatMap((criterion) => prose(`· ${criterion}`, width)),
    prose(agent && `Its newest agent is ${agent}.`, width, 'faint'),
    prose(verdict?.split('\n').slice(1).join('\n').trim(), width, 'faint'),
  );
}

export function storyRow(goal: number, story: StoryView, acts: Row['acts']): Row {
  const agent = visiting(story.agent);
  return {
    key: `story ${goal} ${story.id}`,
    title: `Story ${story.id}`,
    line: (_, width) => storyLine(story, width),
    detail: (_, width) => storyDetail(story, width),
    acts: { ...acts, agent, open: agent && { ...agent, label: 'open' } },
  };
}
