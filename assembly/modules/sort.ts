export { sortSome } from '../sort/radix';
