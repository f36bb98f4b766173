package dev.kiln.compat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import scala.Option;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.collection.Seq;
import scala.reflect.ClassTag;

/** Crosses between Scala's and Java's collections. */
public final class ScalaInterop {
    private ScalaInterop() {}

    public static <T> List<T> list(Seq<T> items) {
        return List.copyOf(JavaConverters.seqAsJavaList(items));
    }

    /** The one kind of sequence that every Scala takes wherever it asks for a {@code Seq}. */
    public static <T> scala.collection.immutable.Seq<T> seq(List<? extends T> items) {
        return JavaConverters.asScalaBuffer(List.<T>copyOf(items)).toList();
    }

    /** For a sequence that Spark has given, which under Scala 2.12 may be mutable. */
    public static <T> scala.collection.immutable.Seq<T> seq(Seq<T> items) {
        return items.toList();
    }

    public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
        scala.collection.immutable.Map<K, V> converted = scala.collection.immutable.Map$.MODULE$.empty();
        for (Map.Entry<K, V> entry : entries.entrySet()) {
            converted = with(converted, entry.getKey(), entry.getValue());
        }
        return converted;
    }

    /** Scala 2.13 declares another result, so only the erased one is the same. */
    @SuppressWarnings({"unchecked", "cast"})
    public static <K, V> scala.collection.immutable.Map<K, V> with(
            scala.collection.immutable.Map<K, V> entries, K key, V value) {
        return (scala.collection.immutable.Map<K, V>) entries.updated(key, value);
    }

    /** A view, as are the next three. They may hold nulls. */
    public static <K, V> Map<K, V> asJava(scala.collection.Map<K, V> entries) {
        return JavaConverters.mapAsJavaMap(entries);
    }

    public static <T> java.util.Set<T> asJava(scala.collection.Set<T> items) {
        return JavaConverters.setAsJavaSet(items);
    }

    public static <T> List<T> asJava(Seq<T> items) {
        return JavaConverters.seqAsJavaList(items);
    }

    public static <T> java.util.Iterator<T> asJava(scala.collection.Iterator<T> items) {
        return JavaConverters.asJavaIterator(items);
    }

    public static <T> scala.collection.Iterator<T> asScala(java.util.Iterator<T> items) {
        return JavaConverters.asScalaIterator(items);
    }

    public static <T> Optional<T> optional(Option<T> value) {
        return value.isDefined() ? Optional.of(value.get()) : Optional.empty();
    }

    /** An RDD with a partition for each item, which prefers the places beside it. */
    @SuppressWarnings({"rawtypes", "unchecked"})
    public static <T> JavaRDD<T> placed(SparkContext spark, List<Map.Entry<T, List<String>>> items, Class<T> type) {
        List pairs = items.stream()
                .map(item -> new Tuple2<>(item.getKey(), seq(item.getValue())))
                .toList();
        return spark.makeRDD(seq(pairs), ClassTag.apply(type)).toJavaRDD();
    }
}
