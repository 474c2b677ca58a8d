import type { Run, RunSettings, Stage } from '../../../domain/pipeline/run';

function preferredFor({ ladder, reviewer }: RunSettings, stage: Stage, attempt: number): string {
  const implementer = ladder[(attempt - 1) % ladder.length] ?? '';
  if (stage === 'implement') return implementer;
  return reviewer ?? ladder.find((harness) => harness !== implementer) ?? implementer;
}

/** The harnesses that a run starts while none is at a usage limit. Each of them has to edit files, as test writer or as implementer. */
export function harnessesOfRun(settings: RunSettings): string[] {
  const attempts = Array.from({ length: Math.min(settings.maxAttempts, settings.ladder.length) }, (_, at) => at + 1);
  const stages = ['implement', 'tests'] as const;
  return [...new Set(stages.flatMap((stage) => attempts.map((attempt) => preferredFor(settings, stage, attempt))))];
}

/** The harnesses that could take a stage, best first. */
export function candidatesFor({ settings }: Run, stage: Stage, attempt: number): string[] {
  return [...new Set([preferredFor(settings, stage, Math.max(1, attempt)), ...settings.ladder])];
}
