import type { Meter } from "./wire";

const compact = new Intl.NumberFormat("en-US", { notation: "compact" });

/** Such as 950, 2.4k, 84k or 1M. */
export function short(count: number): string {
  return compact.format(count).replace("K", "k");
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function sessionTitle(title: string): string {
  return title || "New session";
}

export function reading(meter: Meter): string {
  return `${short(meter.tokens)} / ${short(meter.budget)}`;
}

export function pastBatchThreshold(meter: Meter): boolean {
  return meter.batchThreshold !== null && meter.tokens >= meter.batchThreshold;
}

/** What the meter knows beside its buckets, as names and values. */
export function meterFacts(meter: Meter): Array<[string, string]> {
  const facts: Array<[string, string]> = [["Model's window", short(meter.window)]];
  if (meter.threshold !== null) facts.push(["Threshold", short(meter.threshold)]);
  if (meter.batchThreshold !== null) facts.push(["Batch threshold", short(meter.batchThreshold)]);
  if (meter.cacheHitRate !== null) facts.push(["Cache hits", `${Math.round(meter.cacheHitRate * 100)}%`]);
  if (meter.dollars !== null) facts.push(["Cost", dollars(meter.dollars)]);
  return facts;
}
