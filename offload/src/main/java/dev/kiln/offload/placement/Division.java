package dev.kiln.offload.placement;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.Slice;
import dev.kiln.bridge.scan.TaskInput;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The way in which a plan's inputs go to its tasks. */
public final class Division {
    public static final Division ONE_TASK = new Division(null);

    private final @Nullable Spread spread;

    Division(@Nullable Spread spread) {
        this.spread = spread;
    }

    public List<TaskInput> tasks(Placement plan) {
        Map<Integer, Slice> whole = new HashMap<>();
        plan.inputs().forEach((input, scan) -> {
            if (spread == null || !spread.inputs().contains(input)) {
                whole.put(input, scan.wholeSlice());
            }
        });
        if (spread == null) {
            return List.of(new TaskInput(whole));
        }
        List<Integer> cut = spread.inputs().stream().sorted().toList();
        List<EngineInput> scans = cut.stream()
                .map(input -> requireNonNull(plan.inputs().get(input)))
                .toList();
        List<List<Slice>> pieces = plan.inputs().size() == 1 && spread.keys().isEmpty()
                ? scans.get(0).slices().stream().map(List::of).toList()
                : spread.cut().divide(scans, Modes.tasks(plan.bytes(cut::contains), plan.bytes(whole::containsKey)));
        return pieces.stream()
                .map(slices -> {
                    Map<Integer, Slice> read = new HashMap<>(whole);
                    IntStream.range(0, cut.size()).forEach(index -> read.put(cut.get(index), slices.get(index)));
                    return new TaskInput(read);
                })
                .toList();
    }

    /** For {@code EXPLAIN}: nothing, or such as {@code " by bucket"}. */
    public String describe() {
        return spread == null || spread.keys().isEmpty()
                ? ""
                : spread.cut() instanceof Cut.ByBucket ? " by bucket" : " by key range";
    }

    /** Whether each of several tasks reads all of this input. */
    public boolean replicates(int input) {
        return spread != null && !spread.inputs().contains(input);
    }
}
