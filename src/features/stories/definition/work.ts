import type { Run, Story, StoryCommits } from '../../../domain/pipeline/run';

export function newWork(base: string, kept: Partial<StoryCommits> = {}): StoryCommits {
  const findings = { feedback: '', output: '', failing: null, review: '', rejected: [], patterns: [] };
  const tests = { tests: null, testFiles: [], wasRed: false, hasTests: false, hasCode: false };
  const commits = { base, commit: base, begunAt: null, conflicts: [] };
  return { stage: 'tests', isRecheck: false, ...commits, ...tests, ...findings, ...kept };
}

export function withStory(run: Run, story: Story): Run {
  return { ...run, stories: run.stories.map((other) => (other.id === story.id ? story : other)) };
}

/** The attempt that is under way. A recheck has 0. */
export function attemptOf({ attempts, work }: Story): number {
  return work?.isRecheck ? 0 : attempts + 1;
}

/** Remembers a commit that the story no longer builds on. */
export function dropping(story: Story, commit: string | undefined): Story {
  const isNew = commit && commit !== story.work?.base && !story.dropped.includes(commit);
  return isNew ? { ...story, dropped: [...story.dropped, commit] } : story;
}
