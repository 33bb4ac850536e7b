// The README's chart: two panels of bars, on linear scales.
const [WIDTH, BARS_AT, LONGEST, ROW, HEADING] = [720, 200, 420, 26, 42];

const STYLE = `text { font: 14px system-ui, sans-serif; fill: #1f2328 } .title { font-weight: 600 }
    rect { fill: #afb8c1 } .page { fill: #fff } .ours { fill: #0969da; font-weight: 600 }
    @media (prefers-color-scheme: dark) {
      text { fill: #e6edf3 } rect { fill: #57606a } .page { fill: #0d1117 } .ours { fill: #4493f8 }
    }`;

function panel(top, title, values, format) {
  const most = Math.max(...Object.values(values));
  const rows = Object.entries(values).flatMap(([name, value], index) => {
    const [y, length] = [top + HEADING + index * ROW, Math.max(1, Math.round((LONGEST * value) / most))];
    const kind = name === 'Fairlead' ? ' class="ours"' : '';
    return [
      `<text${kind} x="${BARS_AT - 10}" y="${y + 14}" text-anchor="end">${name}</text>`,
      `<rect${kind} x="${BARS_AT}" y="${y}" width="${length}" height="18"/>`,
      `<text${kind} x="${BARS_AT + length + 8}" y="${y + 14}">${format(value)}</text>`,
    ];
  });
  return [`<text class="title" x="12" y="${top + 28}">${title}</text>`, ...rows];
}

/** `latency` has milliseconds by name, and `throughput` shares of the floor's. */
export function drawChart({ latency, throughput }) {
  const heightOf = (values) => HEADING + ROW * Object.keys(values).length;
  const height = heightOf(latency) + heightOf(throughput) + 10;
  const time = (ms) => `${ms.toLocaleString('en', { maximumFractionDigits: ms < 100 ? 1 : 0 })} ms`;
  const parts = [
    `<style>\n    ${STYLE}\n  </style>`,
    `<rect class="page" width="${WIDTH}" height="${height}" rx="6"/>`,
    ...panel(0, 'From creating a route to its first 200, with 3,000 in place (less is better)', latency, time),
    ...panel(heightOf(latency), 'Requests a second over 3,000 hosts (more is better)', throughput, (share) =>
      share.toFixed(2),
    ),
  ];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}">\n  ${parts.join('\n  ')}\n</svg>\n`;
}
