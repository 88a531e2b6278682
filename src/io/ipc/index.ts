export { type ReceiveOptions, receiveTable } from './receive.js';
export { type SendOptions, sendTable } from './send.js';
export type { TransferStats } from './transfer.js';
