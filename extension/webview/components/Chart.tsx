import { dollars, short } from "../../shared/format";
import type { ChartPoint } from "../../shared/wire";

/** Context and cost over the session. Both are drawn in a box of 100 by 100 that stretches to fit. */
export function Chart({ points, budget }: { points: ChartPoint[]; budget: number }) {
  const peak = Math.max(...points.map(({ tokens }) => tokens));
  const cost = points.at(-1)?.dollars ?? 0;
  const folds = points.flatMap(({ compaction }, index) => (compaction ? [index] : []));
  const x = (index: number) => (100 * index) / (points.length - 1);
  const line = (height: (point: ChartPoint) => number) =>
    points.map((point, index) => `${x(index)},${100 - 96 * height(point)}`).join(" ");
  const context = line(({ tokens }) => tokens / peak);
  const label = `The context peaked at ${short(peak)} of ${short(budget)} tokens, and was compacted ${folds.length} times.`;
  return (
    <figure class="chart">
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={label}>
        <polygon class="context" points={`0,100 ${context} 100,100`} />
        <polyline class="context" points={context} />
        {cost > 0 && <polyline class="cost" points={line((point) => point.dollars / cost)} />}
        {folds.map((index) => (
          <line key={index} class="compaction" x1={x(index)} x2={x(index)} y1={0} y2={100} />
        ))}
      </svg>
      <figcaption class="muted small">
        <span class="key context">Context, peak {short(peak)}</span>
        {cost > 0 && <span class="key cost">Cost, {dollars(cost)}</span>}
        {folds.length > 0 && <span class="key compaction">Compaction</span>}
      </figcaption>
    </figure>
  );
}
