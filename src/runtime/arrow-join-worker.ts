// A bundler may leave this script behind, and its name is then looked up beside the bundle: it must be no one else's.
import { type Assignment, serve } from './task-queue.js';

self.onmessage = ({ data }: MessageEvent<Assignment>): void => {
  serve(data, (report) => self.postMessage(report));
  self.close();
};
