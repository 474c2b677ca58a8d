/** `start` tells this process from a later one with the same pid. */
export interface ProcessRef {
  pid: number;
  start: string | null;
}
