export { keepAccepted, keptRows } from '../filter/value-set';
