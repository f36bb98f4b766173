package dev.kiln.offload.placement;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.compat.Frames;
import dev.kiln.table.log.Part;
import dev.kiln.table.setting.KilnSettings;
import java.util.Collection;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** Chooses between running a plan whole as one multi-threaded task, spreading it over tasks, and leaving it to Spark. */
public final class Modes {
    /** On a cluster, what one executor reads sooner than several can and then shuffle. */
    private static final long ONE_EXECUTOR_BYTES = 512L << 20;
    /** What any task may read on top of its share. */
    private static final long SMALL_BYTES = 64L << 20;
    /** About how many times longer Spark takes to shuffle and join a byte than the engine takes to read and join it. */
    private static final int SHUFFLE_COST = 4;

    private static final long MANY_ROWS = 2_000_000;

    private Modes() {}

    /** Whether the mode and the sizes let the plan run, in one task or in many. */
    public static boolean allows(Placement plan) {
        return prefersOneTask(plan) || affordableSpread(plan).isPresent() || (plan.feedsJoin() && mayBeRepeated(plan));
    }

    /** For a plan that has no way to be spread, such as a full join of tables that are not cut alike. */
    public static boolean isSmall(Placement plan) {
        return plan.bytes(input -> true) <= Math.min(SMALL_BYTES, KilnSettings.MAX_REPLICATED.get());
    }

    /** Whether so many rows would keep the operators above them busy in one task. */
    public static boolean areTooManyForOneTask(double rows) {
        return rows > MANY_ROWS && KilnSettings.OFFLOAD_MODE.get() != KilnSettings.OffloadMode.SINGLE;
    }

    /** Rows that are only filtered and projected stay in slices, as do many rows, so that Spark's work is spread too. */
    public static Division divide(Placement plan, double likelyRows) {
        boolean oneTask = KilnSettings.OFFLOAD_MODE.get() == KilnSettings.OffloadMode.SINGLE
                || (plan.threads() == Threads.USEFUL && !areTooManyForOneTask(likelyRows) && prefersOneTask(plan));
        return new Division(oneTask ? null : affordableSpread(plan).orElse(null));
    }

    static int parallelism() {
        return Frames.parallelism(SparkSession.active());
    }

    /** One for each core, and more only while the inputs that each reads whole stay a small part of its work. */
    static int tasks(long cutBytes, long replicatedBytes) {
        long perTask = Math.max(SQLConf.get().filesMaxPartitionBytes(), 2 * SHUFFLE_COST * replicatedBytes);
        return Math.toIntExact(Math.max(1, cutBytes / Math.max(1, perTask) / parallelism()) * parallelism());
    }

    public static boolean prefersOneTask(Placement plan) {
        Collection<EngineInput> scans = plan.inputs().values();
        return switch (KilnSettings.OFFLOAD_MODE.get()) {
            case SINGLE -> true;
            case DISTRIBUTED -> false;
            case AUTO ->
                plan.threads() == Threads.HARMFUL
                        ? scans.stream().allMatch(scan -> scan.slices().size() <= 1)
                        : hasOneExecutor()
                                || scans.stream()
                                                .mapToLong(scan -> Part.totalBytes(scan.parts()))
                                                .sum()
                                        <= ONE_EXECUTOR_BYTES;
        };
    }

    private static boolean hasOneExecutor() {
        SparkContext spark = SparkSession.active().sparkContext();
        return spark.isLocal()
                || (!spark.conf().getBoolean("spark.dynamicAllocation.enabled", false)
                        && spark.conf().getInt("spark.executor.instances", 0) == 1);
    }

    private static boolean mayBeRepeated(Placement plan) {
        return plan.threads() == Threads.HARMFUL
                ? isSmall(plan)
                : plan.bytes(input -> true) <= KilnSettings.MAX_REPLICATED.get();
    }

    /** Reading an input in every task must cost less than shuffling the ones that are cut. */
    private static Optional<Spread> affordableSpread(Placement plan) {
        return plan.bestSpread().filter(spread -> {
            long replicated = plan.bytes(input -> !spread.inputs().contains(input));
            long worthIt = SHUFFLE_COST * plan.bytes(spread.inputs()::contains) / parallelism();
            return replicated <= Math.min(KilnSettings.MAX_REPLICATED.get(), Math.max(SMALL_BYTES, worthIt));
        });
    }
}
