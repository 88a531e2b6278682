import { ratio } from './measure.js';

const WIDTH = 720;
const LABEL_WIDTH = 130;
const BAR_WIDTH = 510;
const ROW_HEIGHT = 30;
const TOP = 62;

/** An SVG of horizontal bars, `[label, value]`, on a linear scale. The first is ours; one shorter than it is red. */
export function barChart(title, subtitle, bars) {
  const [ours] = bars;
  const most = Math.max(...bars.map(([, value]) => value));
  const height = TOP + bars.length * ROW_HEIGHT + 10;
  const rows = [...bars]
    .sort((a, b) => a[1] - b[1])
    .map((bar, i) => {
      const [label, value] = bar;
      const y = TOP + i * ROW_HEIGHT;
      const width = Math.max(2, Math.round((value / most) * BAR_WIDTH));
      const colour = bar === ours ? '#0969da' : value < ours[1] ? '#cf222e' : '#8c959f';
      return `  <text x="${LABEL_WIDTH - 10}" y="${y + 15}" text-anchor="end">${label}</text>
  <rect x="${LABEL_WIDTH}" y="${y}" width="${width}" height="20" fill="${colour}"/>
  <text x="${LABEL_WIDTH + width + 8}" y="${y + 15}">${ratio(value)}</text>`;
    });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img" font-family="sans-serif" font-size="14" fill="#1f2328">
  <title>${title}</title>
  <rect width="${WIDTH}" height="${height}" fill="#fff"/>
  <text x="16" y="26" font-size="17" font-weight="bold">${title}</text>
  <text x="16" y="46" fill="#59636e">${subtitle}</text>
${rows.join('\n')}
</svg>
`;
}
