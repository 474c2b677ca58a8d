import * as v from 'valibot';
import type { ApiCall } from './protocol';

const ResultSchema = v.object({ id: v.number(), data: v.optional(v.unknown()), error: v.optional(v.unknown()) });

/** OpenCode's API, as the recorder reaches it: the plugin fetches each call, makes it, and reports its end. */
export class Api {
  private readonly unfetched: ApiCall[] = [];
  private readonly underWay = new Map<number, (result: v.InferOutput<typeof ResultSchema>) => void>();
  private fetcher: ((call: ApiCall) => void) | undefined;
  private count = 0;

  get(url: string): Promise<unknown> {
    return this.call({ method: 'get', url });
  }

  post(url: string, body: object = {}): Promise<unknown> {
    return this.call({ method: 'post', url, body });
  }

  nextCall(): Promise<ApiCall> {
    return new Promise((resolve) => {
      const call = this.unfetched.shift();
      if (call) resolve(call);
      else this.fetcher = resolve;
    });
  }

  endCall(report: unknown): void {
    const result = v.parse(ResultSchema, report);
    this.underWay.get(result.id)?.(result);
    this.underWay.delete(result.id);
  }

  private call(fields: Omit<ApiCall, 'id'>): Promise<unknown> {
    const call = { id: ++this.count, ...fields };
    if (this.fetcher) this.fetcher(call);
    else this.unfetched.push(call);
    this.fetcher = undefined;
    return new Promise((resolve, reject) => {
      this.underWay.set(call.id, ({ data, error }) =>
        error ? reject(new Error(`OpenCode refused ${call.url}: ${JSON.stringify(error)}`)) : resolve(data),
      );
    });
  }
}
