import { stampOf, statOf } from '../data/os/files';
import { configOrDefaults, configPath } from '../data/store/config';
import { commandsOf } from '../domain/check';
import type { Source, SourceContext } from './source';

/** Follows which checks the config names. */
export class ChecksSource implements Source {
  private readonly context: SourceContext;
  private stamp = '';

  constructor(context: SourceContext) {
    this.context = context;
    this.poll();
  }

  poll(): void {
    const { root } = this.context.workspace;
    const stamp = stampOf(statOf(configPath(root)));
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    const { checks } = configOrDefaults(root);
    this.context.publish({ checks: { commands: commandsOf(checks), auto: checks.auto } });
  }
}
