package dev.kiln.offload.fallback;

import dev.kiln.compat.ScalaInterop;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.collections4.iterators.LazyIteratorChain;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/** All partitions of another, one after another. Spark's {@code coalesce} may put them in another order. */
final class OnePartition extends RDD<InternalRow> {

    private static final long serialVersionUID = 1L;

    private final RDD<InternalRow> rows;

    private record All(List<Partition> pieces) implements Partition {

        @Override
        public int index() {
            return 0;
        }
    }

    private static final class OnAll extends NarrowDependency<InternalRow> {

        private static final long serialVersionUID = 1L;

        OnAll(RDD<InternalRow> rows) {
            super(rows);
        }

        @Override
        public Seq<Object> getParents(int partition) {
            return ScalaInterop.<Object>seq(
                    IntStream.range(0, rdd().getNumPartitions()).boxed().toList());
        }
    }

    OnePartition(RDD<InternalRow> rows) {
        super(
                rows.sparkContext(),
                ScalaInterop.<Dependency<?>>seq(List.of(new OnAll(rows))),
                ClassTag.apply(InternalRow.class));
        this.rows = rows;
    }

    @Override
    public Partition[] getPartitions() {
        return new Partition[] {new All(List.of(rows.partitions()))};
    }

    @Override
    public scala.collection.Iterator<InternalRow> compute(Partition partition, TaskContext task) {
        Iterator<Partition> pieces = ((All) partition).pieces().iterator();
        return ScalaInterop.asScala(new LazyIteratorChain<InternalRow>() {
            @Override
            protected @Nullable Iterator<InternalRow> nextIterator(int count) {
                return pieces.hasNext() ? ScalaInterop.asJava(rows.iterator(pieces.next(), task)) : null;
            }
        });
    }
}
