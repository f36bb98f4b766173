package dev.kiln.loader.sql;

import dev.kiln.compat.LeafCommand;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.StatementText;
import dev.kiln.compat.failure.Secrets;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.command.SetCommand;
import scala.collection.immutable.Seq;

/** Has every form of {@code SET} mask secrets. Spark masks fewer kinds, and none in a setting that it has just been given. */
public final class MaskSecretSettings extends Rule<LogicalPlan> {
    private static final String NOT_SET = "<undefined>";

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        return plan instanceof SetCommand set ? StatementText.carry(set, new MaskedSetCommand(set)) : plan;
    }

    /** Its rows start with a key and a value. */
    public static final class MaskedSetCommand extends LeafCommand {
        private final SetCommand set;

        public MaskedSetCommand(SetCommand set) {
            super(set.schema(), set);
            this.set = set;
        }

        @Override
        public Seq<Row> run(SparkSession spark) {
            return ScalaInterop.seq(ScalaInterop.list(set.run(spark)).stream()
                    .map(MaskedSetCommand::masked)
                    .toList());
        }

        /** Plans are shown in Spark's UI and written to its event log. */
        @Override
        public String argString(int maxFields) {
            return set.kv().isEmpty() ? "" : set.kv().get()._1();
        }

        private static Row masked(Row row) {
            String value = row.getString(1);
            if (value == null || value.equals(NOT_SET) || !Secrets.isSetting(row.getString(0), value)) {
                return row;
            }
            return RowFactory.create(IntStream.range(0, row.size())
                    .mapToObj(index -> index == 1 ? Secrets.MASK : row.get(index))
                    .toArray());
        }
    }
}
