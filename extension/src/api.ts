/** What other extensions get from `extensions.getExtension("orihon.orihon").exports`. */

import { type Event, EventEmitter } from "vscode";
import type { CompactionEndEvent } from "../shared/wire";
import type { Server } from "./server/server";

export interface OrihonApi {
  /** Fires after each compaction that was applied, in any session of this window. */
  readonly onDidCompact: Event<CompactionEndEvent>;
}

export function createApi(server: Server): OrihonApi {
  const compactions = new EventEmitter<CompactionEndEvent>();
  server.events.event((event) => {
    if (event.type === "compaction_end" && event.outcome === "applied") compactions.fire({ ...event });
  });
  return { onDidCompact: compactions.event };
}
