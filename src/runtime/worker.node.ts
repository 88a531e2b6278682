import { parentPort } from 'node:worker_threads';
import { type Assignment, serve } from './task-queue.js';

parentPort?.once('message', (assignment: Assignment) => {
  serve(assignment, (report) => parentPort?.postMessage(report));
  parentPort?.close();
});
