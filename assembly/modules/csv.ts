export { clearListed, gatherCells, locateCells } from '../csv/cells';
export { surveyCells, tidyCells } from '../csv/survey';
export { writeRows } from '../csv/write';
