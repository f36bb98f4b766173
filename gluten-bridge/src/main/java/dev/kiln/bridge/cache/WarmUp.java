package dev.kiln.bridge.cache;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import dev.kiln.table.runtime.TaskEngine;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.collections4.ListUtils;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.SparkSession;

/** Fetches parts into the caches of the executors that queries will look for them on. */
public final class WarmUp {
    private static final int PARTS_AT_ONCE = 16;

    /** {@code partsLeftOut} did not fit. */
    @DefaultSerializer(JavaSerializer.class)
    public record Result(long parts, long partsLeftOut, long bytesFetched) implements Serializable {
        public static final Result NOTHING = new Result(0, 0, 0);

        Result plus(Result other) {
            return new Result(
                    parts + other.parts, partsLeftOut + other.partsLeftOut, bytesFetched + other.bytesFetched);
        }
    }

    private WarmUp() {}

    /** The newest parts go first, and an executor stops once they fill its cache. */
    public static Result run(
            SparkSession spark, TableName table, Location root, List<Part> parts, ColumnChoice columns) {
        if (parts.stream().allMatch(part -> part.locatedIn(root).isLocal())) {
            return Result.NOTHING;
        }
        Affinity affinity = Affinity.now();
        List<Map.Entry<Share, List<String>>> shares = new ArrayList<>();
        for (List<Part> some : affinity.byHome(
                root,
                parts.stream()
                        .filter(part -> !part.locatedIn(root).isLocal())
                        .sorted(Part.OLDEST_FIRST.reversed())
                        .toList())) {
            List<String> home = affinity.homeOf(some.get(0).locatedIn(root)).map(Affinity.Home::location).stream()
                    .toList();
            shares.add(Map.entry(new Share(StoredPart.of(root, some)), home));
        }
        return ScalaInterop.placed(spark.sparkContext(), shares, Share.class)
                .map(new Fetch(table, columns))
                .collect()
                .stream()
                .reduce(Result.NOTHING, Result::plus);
    }

    @DefaultSerializer(JavaSerializer.class)
    private record Share(List<StoredPart> parts) implements Serializable {}

    private record Fetch(TableName table, ColumnChoice columns) implements Function<Share, Result> {
        @Override
        public Result call(Share share) {
            long room = ExecutorCache.get().maxBytes();
            Result result = Result.NOTHING;
            for (List<StoredPart> batch : ListUtils.partition(share.parts(), PARTS_AT_ONCE)) {
                // Near the limit one at a time, and only if the whole part would fit.
                int step = batch.stream().mapToLong(StoredPart::bytes).sum() <= room ? batch.size() : 1;
                for (List<StoredPart> parts : ListUtils.partition(batch, step)) {
                    if (parts.get(0).bytes() > room) {
                        result = result.plus(new Result(0, 1, 0));
                        continue;
                    }
                    try (LocalParts local = new LocalParts()) {
                        local.fetch(parts, columns);
                        room -= local.bytesHeld();
                        result = result.plus(new Result(parts.size(), 0, local.bytesFetched()));
                    } catch (KilnException e) {
                        throw TaskEngine.explain(e, "preload", table.toString());
                    }
                }
            }
            return result;
        }
    }
}
