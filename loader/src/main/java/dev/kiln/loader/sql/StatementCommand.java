package dev.kiln.loader.sql;

import dev.kiln.compat.LeafCommand;
import dev.kiln.compat.ScalaInterop;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.collection.immutable.Seq;

/** A {@link KilnStatement} in Spark's plan. */
public final class StatementCommand extends LeafCommand {
    private final KilnStatement statement;

    public StatementCommand(KilnStatement statement) {
        super(statement.output(), statement);
        this.statement = statement;
    }

    @Override
    public Seq<Row> run(SparkSession spark) {
        return ScalaInterop.seq(statement.action().apply(spark));
    }

    public Footprint footprint() {
        return statement.footprint().get();
    }
}
