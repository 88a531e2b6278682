export { fillLevel, fillNulls, joinDigits, searchTree } from '../route/search';
export { settleText, textWords } from '../route/text';
