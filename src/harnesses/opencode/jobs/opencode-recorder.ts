import { connectToParent } from '../../../data/os/rpc';
import type { PluginCalls, RecorderCalls } from '../protocol';
import { makeRecorder } from '../recorder';

/** Outside a sandbox, the recorder is a child of OpenCode. It ends with OpenCode, or when it has no more to do. */
export function run(): void {
  // The terminal sends these to OpenCode too, whose last events must still be recorded.
  process.on('SIGINT', () => undefined).on('SIGHUP', () => undefined);
  process.stdin.on('close', () => process.exit());
  const plugin = connectToParent<PluginCalls>({
    async tell(report): Promise<unknown> {
      const reply = await recorder(report);
      const isLast = report.name === 'goodbye' || (report.name === 'hello' && !reply);
      // An empty write ends after that of the reply.
      if (isLast) setImmediate(() => process.stdout.write('', () => process.exit()));
      return reply;
    },
  } satisfies RecorderCalls);
  const recorder = makeRecorder(process.ppid, plugin);
}
