import { dollars, pastBatchThreshold, reading } from "../../shared/format";
import type { Meter } from "../../shared/wire";
import { contextShown } from "../session";

/** The buckets after these are room, not content. */
const FILLED_BUCKETS = 5;

export function ContextBar({ meter }: { meter: Meter }) {
  const text = reading(meter) + (meter.dollars ? ` · ${dollars(meter.dollars)}` : "");
  return (
    <button
      type="button"
      class={pastBatchThreshold(meter) ? "context-bar full" : "context-bar"}
      title="Show context"
      aria-label={`Context: ${text}`}
      aria-expanded={contextShown.value}
      onClick={() => {
        contextShown.value = !contextShown.value;
      }}
    >
      <Stack meter={meter} />
      <span>{text}</span>
    </button>
  );
}

export function Stack({ meter }: { meter: Meter }) {
  const share = (tokens: number) => `${(100 * tokens) / Math.max(meter.budget, meter.tokens)}%`;
  return (
    <span class="stack" aria-hidden="true">
      {meter.buckets.slice(0, FILLED_BUCKETS).map(({ name, tokens }, index) => (
        <span key={name} class={`bucket-${index}`} style={{ width: share(tokens) }} />
      ))}
      {[meter.threshold, meter.batchThreshold].map(
        (tokens, index) => tokens !== null && <span key={index} class="mark" style={{ left: share(tokens) }} />,
      )}
    </span>
  );
}
