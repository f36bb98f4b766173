package dev.kiln.offload.placement;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.table.log.Part;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/**
 * What an offloaded plan reads, and the ways in which it can still be divided between tasks. It can always run as one.
 * Each operator leaves the ways under which it is right.
 */
public final class Placement {
    private static final int MAX_SPREADS = 32;

    private static final long SMALL_BYTES = 1 << 20;

    private final SortedMap<Integer, EngineInput> inputs;
    /** Those that leave least for every task to read come first. */
    private final List<Spread> spreads;

    private final Threads threads;
    private final boolean feedsJoin;

    /** The inputs among whose rows an operator has made a choice that it might not make again. */
    private final Set<Integer> arbitrary;

    private Placement(
            SortedMap<Integer, EngineInput> inputs,
            List<Spread> spreads,
            Threads threads,
            boolean feedsJoin,
            Set<Integer> arbitrary) {
        this.inputs = inputs;
        this.spreads = spreads;
        this.threads = threads;
        this.feedsJoin = feedsJoin;
        this.arbitrary = arbitrary;
    }

    public static Placement ofScan(int input, EngineInput scan) {
        return new Placement(
                new TreeMap<>(Map.of(input, scan)),
                Spread.of(input, scan, Modes.parallelism()),
                Threads.NEEDLESS,
                false,
                Set.of());
    }

    public static Placement ofConstants() {
        return new Placement(new TreeMap<>(), List.of(), Threads.NEEDLESS, false, Set.of());
    }

    public Map<Integer, EngineInput> inputs() {
        return Collections.unmodifiableMap(inputs);
    }

    public EngineInput scanOf(Origin origin) {
        return requireNonNull(inputs.get(origin.input()));
    }

    public Threads threads() {
        return threads;
    }

    /** The strongest verdict of all the operators stands. */
    public Placement withThreads(Threads verdict) {
        return new Placement(inputs, spreads, threads.strongest(verdict), feedsJoin, arbitrary);
    }

    /** Whether the result goes to a join or a union in the engine, and so is worth computing in each task. */
    public boolean feedsJoin() {
        return feedsJoin;
    }

    public Placement feedingJoin(boolean feeds) {
        return new Placement(inputs, spreads, threads, feeds, arbitrary);
    }

    /** Reads other parts for one input. */
    public Placement reading(int input, EngineInput scan) {
        SortedMap<Integer, EngineInput> changed = new TreeMap<>(inputs);
        changed.put(input, scan);
        return new Placement(changed, spreads, threads, feedsJoin, arbitrary);
    }

    /** For an operator that must see at once the rows that agree in these columns; empty if it should not. */
    public Optional<Placement> together(Set<Origin> columns) {
        Placement keyed = new Placement(
                inputs,
                spreads.stream().filter(spread -> spread.keepsTogether(columns)).toList(),
                threads,
                feedsJoin,
                arbitrary);
        return isWhole() || Modes.allows(keyed) ? Optional.of(keyed) : Optional.empty();
    }

    /** After an operator whose result depends on the order of rows, such as a limit. Tasks may not each repeat it. */
    public Placement choosingArbitrarily() {
        return new Placement(inputs, spreads, threads, feedsJoin, Set.copyOf(inputs.keySet()));
    }

    /** For a result that one query computes several times, and that must be the same each time. */
    public Placement repeated() {
        return arbitrary.isEmpty() ? this : withThreads(Threads.HARMFUL);
    }

    /** Whether it can only run as one task. */
    public boolean isWhole() {
        return spreads.isEmpty();
    }

    /** Whether sorting or grouping what it reads might take much of the engine's memory. */
    public boolean isLarge() {
        return inputs.values().stream()
                        .mapToLong(scan -> Math.max(scan.columnBytes(), Part.totalBytes(scan.parts())))
                        .sum()
                > SMALL_BYTES;
    }

    /** For use where every task must see all of the result. */
    public Placement whole() {
        return new Placement(inputs, List.of(), threads, feedsJoin, arbitrary);
    }

    public Placement join(Placement right, JoinShape join) {
        List<Spread> joined = new ArrayList<>();
        if (!join.keepsUnmatchedRight() && right.arbitrary.isEmpty()) {
            spreads.forEach(spread -> joined.add(spread.through(join)));
        }
        if (!join.keepsUnmatchedLeft() && arbitrary.isEmpty()) {
            right.spreads.forEach(spread -> joined.add(spread.through(join)));
        }
        spreads.forEach(ours ->
                right.spreads.forEach(theirs -> ours.alongside(theirs, join).ifPresent(joined::add)));
        return beside(right, joined).withThreads(Threads.USEFUL);
    }

    /** Each task takes a piece of both sides. */
    public Placement union(Placement other) {
        List<Spread> both = new ArrayList<>();
        for (Spread ours : spreads) {
            other.spreads.stream()
                    .filter(theirs -> theirs.keys().isEmpty() && ours.keys().isEmpty())
                    .forEach(theirs ->
                            both.add(new Spread(ours.cut(), Spread.union(ours.inputs(), theirs.inputs()), List.of())));
        }
        return beside(other, both);
    }

    Optional<Spread> bestSpread() {
        return spreads.stream().findFirst();
    }

    /** The size in memory of the columns read from some of the inputs. */
    long bytes(IntPredicate chosen) {
        return inputs.entrySet().stream()
                .filter(input -> chosen.test(input.getKey()))
                .mapToLong(input -> input.getValue().columnBytes())
                .sum();
    }

    private Placement beside(Placement other, List<Spread> candidates) {
        SortedMap<Integer, EngineInput> all = new TreeMap<>(inputs);
        all.putAll(other.inputs);
        Map<Integer, Long> sizes = new HashMap<>();
        all.forEach((input, scan) -> sizes.put(input, scan.columnBytes()));
        List<Spread> best = candidates.stream()
                .sorted(Comparator.comparingLong(spread -> -spread.inputs().stream()
                        .mapToLong(input -> sizes.getOrDefault(input, 0L))
                        .sum()))
                .limit(MAX_SPREADS)
                .toList();
        Placement both = new Placement(
                all, best, threads.strongest(other.threads), feedsJoin, Spread.union(arbitrary, other.arbitrary));
        // Choices among the rows of one table may be two uses of one CTE.
        return Collections.disjoint(arbitraryTables(), other.arbitraryTables()) ? both : both.repeated();
    }

    private List<Object> arbitraryTables() {
        return arbitrary.stream()
                .map(input -> requireNonNull(inputs.get(input)).source().identity())
                .toList();
    }
}
