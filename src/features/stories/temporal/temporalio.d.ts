/** The part of Temporal's SDK that we use. It is an optional peer, so its own types may not be there. */

interface TemporalConnectionOptions {
  address: string;
  apiKey?: string;
  tls?: { serverRootCACertificate?: Buffer; clientCertPair?: { crt: Buffer; key: Buffer } };
}

declare module '@temporalio/client' {
  export class Connection {
    static lazy(options: TemporalConnectionOptions): Connection;
    close(): Promise<void>;
  }
  export interface WorkflowExecutionDescription {
    status: { name: string };
    runId: string;
    historyLength: number;
    raw: { pendingWorkflowTask?: object | null };
  }
  export interface WorkflowHandle {
    describe(): Promise<WorkflowExecutionDescription>;
    query(name: string, ...args: unknown[]): Promise<unknown>;
    signal(name: string, ...args: unknown[]): Promise<void>;
    result(): Promise<unknown>;
    terminate(reason: string): Promise<unknown>;
  }
  export class Client {
    constructor(options: { connection: Connection; namespace: string });
    workflow: {
      start(
        type: string,
        options: { workflowId: string; taskQueue: string; args: unknown[]; workflowIdReusePolicy: 'REJECT_DUPLICATE' },
      ): Promise<unknown>;
      getHandle(id: string): WorkflowHandle;
    };
    workflowService: {
      describeTaskQueue(request: { namespace: string; taskQueue: { name: string } }): Promise<{ pollers: unknown[] }>;
    };
    withDeadline<T>(deadline: number, work: () => Promise<T>): Promise<T>;
  }
}

declare module '@temporalio/worker' {
  interface WebpackConfig {
    resolve: { modules: string[] };
  }
  export class NativeConnection {
    static connect(options: TemporalConnectionOptions): Promise<NativeConnection>;
    close(): Promise<void>;
  }
  export class DefaultLogger {
    constructor(level: 'ERROR');
  }
  export const Runtime: { install(options: { logger: DefaultLogger }): void };
  export const Worker: {
    create(options: {
      connection: NativeConnection;
      namespace: string;
      taskQueue: string;
      activities: object;
      workflowsPath: string;
      bundlerOptions: { webpackConfigHook(config: WebpackConfig): WebpackConfig };
      maxConcurrentActivityTaskExecutions: number;
      maxHeartbeatThrottleInterval: number;
    }): Promise<{ run(): Promise<void> }>;
  };
}

declare module '@temporalio/activity' {
  export const Context: {
    current(): {
      info: { heartbeatDetails: unknown; heartbeatTimeoutMs: number; workflowExecution: { workflowId: string } };
      cancellationSignal: AbortSignal;
      heartbeat(details: unknown): void;
    };
  };
}

declare module '@temporalio/workflow' {
  export function proxyActivities<Activities>(options: {
    startToCloseTimeout: string;
    heartbeatTimeout: string;
    retry: { maximumAttempts: number; maximumInterval: string };
  }): Activities;
  export function defineQuery(name: string): object;
  export function defineSignal(name: string): object;
  export function sleep(ms: number): Promise<void>;
  export function setHandler(queryOrSignal: object, handler: (...args: never[]) => unknown): void;
  export function workflowInfo(): { continueAsNewSuggested: boolean };
  export function continueAsNew(...args: unknown[]): Promise<never>;
  export function isCancellation(error: unknown): boolean;
  export function rootCause(error: unknown): string | undefined;
}
