import { type Assignment, serve } from './board.js';

self.onmessage = ({ data }: MessageEvent<Assignment>): void => {
  serve(data, (report) => self.postMessage(report));
  self.close();
};
