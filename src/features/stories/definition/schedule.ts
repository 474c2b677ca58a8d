import type { Run, RunStep, StepResult } from '../../../domain/pipeline/run';
import { apply } from './results';
import { advance, next } from './steps';

/** What differs between the engines. */
interface Engine {
  perform(step: RunStep): Promise<StepResult>;
  save(run: Run): void;
  now(): number;
  /** May return earlier. */
  sleepUntil(time: number): Promise<unknown>;
  /** While this holds, no step is begun, and the schedule returns once those under way have ended. */
  isDraining?(): boolean;
}

/** Performs a run's open steps, all at once, and applies their results one by one. */
export class Schedule {
  run: Run;
  /** What the steps under way have cost so far, by their names. */
  private readonly spent = new Map<string, number>();

  constructor(run: Run) {
    this.run = run;
  }

  noteCost(name: string, cost: number): void {
    this.spent.set(name, cost);
  }

  /** What a step may cost in all, given what the others have cost until now. */
  budgetOf(name: string): number | null {
    const { settings, cost, open } = this.run;
    if (settings.maxCost === null) return null;
    const others = open.filter((step) => step.name !== name).map((step) => this.spent.get(step.name) ?? 0);
    return others.reduce((left, each) => left - each, settings.maxCost - (cost ?? 0));
  }

  async runSteps(engine: Engine): Promise<void> {
    const underWay = new Map<string, Promise<{ step: RunStep; result: StepResult }>>();
    const change = (run: Run): void => {
      this.run = run;
      engine.save(run);
    };
    change(advance(this.run, engine.now()));
    for (;;) {
      const isDraining = engine.isDraining?.();
      for (const step of isDraining ? [] : next(this.run)) {
        if (underWay.has(step.name)) continue;
        const ending = engine.perform(step).then((result) => ({ step, result }));
        underWay.set(step.name, ending);
      }
      const until = isDraining ? null : this.run.waitsUntil;
      if (!underWay.size && !until) return;
      const timers = until ? [engine.sleepUntil(until).then(() => null)] : [];
      const ended = await Promise.race([...underWay.values(), ...timers]);
      if (ended) {
        underWay.delete(ended.step.name);
        this.spent.delete(ended.step.name);
      }
      change(ended ? apply(this.run, ended.step, ended.result, engine.now()) : advance(this.run, engine.now()));
    }
  }
}
