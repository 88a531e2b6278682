export { clearListed, countByte, gatherCells, locateCells } from '../csv/cells';
export { clearBlank, surveyCells, tidyCells } from '../csv/survey';
export { writeRows } from '../csv/write';
