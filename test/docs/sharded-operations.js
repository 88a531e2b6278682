export { default } from './sharded-tables.js';
