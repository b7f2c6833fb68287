"""One session of 10,000 steps that reads, writes, runs commands and folds; then the same server, idle.

python benchmarks/soak.py [STEPS]
"""

import itertools
import sys
import time

from rig import finish, print_header, print_row, process_of, rig

from harness import call, filler, say

STEPS_IN_A_TURN = 20
IDLE_SECONDS = 30


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def main(steps):
    with rig() as bench:
        for number in range(50):
            (bench.workspace / f"{number}.txt").write_text(filler(100 + 40 * number, number))
        counter = itertools.count(1)

        def step(request):
            number = next(counter)
            if number % STEPS_IN_A_TURN == 0:
                return "Done."
            if number % 10 == 3:
                return call("shell", command=f"echo {number}")
            if number % 10 == 4:
                return call("write", path=f"out/{number % 200}.txt", content=filler(500, number))
            return say(filler(150, number)) + call("read", path=f"{number % 50}.txt")

        bench.model.otherwise = step
        print_header("steps", "memory", "descriptors", "threads", "CPU for a step", "compactions")
        finish(bench.orihon, "Hello.")
        server = process_of(bench.orihon)
        compactions, cpu = 0, cpu_seconds(server)
        for fifth in range(1, 6):
            for _ in range(steps // 5 // STEPS_IN_A_TURN):
                finish(bench.orihon, "Go on with the next part.")
                compactions += len(bench.orihon.events_of("compaction_end", outcome="applied"))
                bench.orihon.events.clear()
            cpu, before = cpu_seconds(server), cpu
            memory, step_time = server.memory_info().rss >> 20, (cpu - before) * 1000 / (steps // 5)
            cells = f"{memory} MB", server.num_fds(), server.num_threads(), f"{step_time:.1f} ms", compactions
            print_row(f"{fifth * steps // 5:,}", *cells)
        time.sleep(2)
        before = cpu_seconds(server)
        time.sleep(IDLE_SECONDS)
        print(f"\nIdle for {IDLE_SECONDS} s: {(cpu_seconds(server) - before) * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
