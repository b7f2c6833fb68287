import { useEffect, useRef, useState } from "preact/hooks";
import { capitalized, meterFacts, reading, short } from "../../shared/format";
import type { Insight, LargeItem, Meter, SessionState } from "../../shared/wire";
import { focusDraft } from "../draft";
import { editor } from "../host";
import { contextShown, request } from "../session";
import { Chart } from "./Chart";
import { Stack } from "./ContextBar";
import { Button, IconButton } from "./controls";

export function ContextView({ state, meter }: { state: SessionState; meter: Meter }) {
  const view = useRef<HTMLElement>(null);
  const [insight, setInsight] = useState<Insight>();
  useEffect(() => view.current?.focus(), []);
  useEffect(() => {
    void request("orihon/session/insight", {}).then(setInsight);
  }, [meter.tokens, state.pins.length]);

  function close() {
    contextShown.value = false;
    focusDraft();
  }

  function compact() {
    close();
    return editor("takeStep", "compact");
  }

  return (
    <section class="context-view" aria-label="Context" tabIndex={-1} ref={view}>
      <div class="line">
        <h2 class="grow">
          Context <span class="muted">{reading(meter)}</span>
        </h2>
        <IconButton icon="close" label="Back to the chat" onClick={close} />
      </div>
      <Stack meter={meter} />
      <div class="tables">
        <dl>
          {meter.buckets.map(({ name, tokens }, index) => (
            <div key={name} class="line">
              <dt class="grow">
                <span class={`swatch bucket-${index}`} /> {capitalized(name)}
              </dt>
              <dd>{short(tokens)}</dd>
            </div>
          ))}
        </dl>
        <dl>
          {meterFacts(meter).map(([name, value]) => (
            <div key={name} class="line">
              <dt class="grow muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </div>
      {insight && insight.chart.length > 1 && (
        <>
          <h2>This session</h2>
          <Chart points={insight.chart} budget={meter.budget} />
        </>
      )}
      {insight && insight.largest.length > 0 && (
        <>
          <h2>Largest items</h2>
          <ul aria-label="Largest items">
            {insight.largest.map((item) => (
              <Large key={item.entryId} item={item} />
            ))}
          </ul>
        </>
      )}
      <div class="buttons">
        <Button onClick={compact}>Compact context</Button>
      </div>
    </section>
  );
}

function Large({ item: { entryId, label, tokens, pinned, canArchive } }: { item: LargeItem }) {
  return (
    <li class="line">
      <span class="clipped grow" title={label}>
        {label}
      </span>
      <span class="muted">{short(tokens)}</span>
      <IconButton
        icon={pinned ? "pinned" : "pin"}
        label={pinned ? "Unpin" : "Pin"}
        onClick={() => request(pinned ? "orihon/entry/unpin" : "orihon/entry/pin", { entryId })}
      />
      {canArchive ? (
        <IconButton
          icon="archive"
          label="Move to the archive"
          onClick={() => request("orihon/entry/archive", { entryId })}
        />
      ) : (
        <span class="icon-space" />
      )}
    </li>
  );
}
