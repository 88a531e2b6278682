// Browsers, where memory can be shared only in a cross-origin-isolated page.
import type { Assignment, Report } from './task-queue.js';

/** How a runtime gives threads. */
export interface Threads {
  readonly cores: number;
  /** Starts a worker that does not keep the program alive. One that fails or dies is reported as gone. */
  start(assignment: Assignment, onReport: (report: Report) => void): void;
}

export function findThreads(): Threads | undefined {
  if (!globalThis.crossOriginIsolated) return undefined;
  return {
    cores: navigator.hardwareConcurrency,
    start(assignment, onReport): void {
      const worker = new Worker(new URL('./arrow-join-worker.js', import.meta.url), { type: 'module' });
      worker.onmessage = ({ data }): void => onReport(data);
      worker.onerror = (event): void => {
        event.preventDefault();
        worker.terminate();
        onReport('gone');
      };
      worker.postMessage(assignment);
    },
  };
}
