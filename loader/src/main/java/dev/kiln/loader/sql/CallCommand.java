package dev.kiln.loader.sql;

import dev.kiln.compat.LeafCommand;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.loader.procedure.BoundProcedure;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import scala.collection.immutable.Seq;

/** A {@code CALL}. Its arguments are expressions of the plan, so Spark binds, resolves and folds them as in a query. */
public final class CallCommand extends LeafCommand {
    private final BoundProcedure procedure;
    private final Seq<Expression> arguments;

    public CallCommand(BoundProcedure procedure, scala.collection.Seq<Expression> arguments) {
        super(procedure.output(), procedure, arguments);
        this.procedure = procedure;
        this.arguments = ScalaInterop.seq(arguments);
    }

    @Override
    public Seq<Row> run(SparkSession spark) {
        return ScalaInterop.seq(procedure.call(spark, ScalaInterop.list(arguments)));
    }

    public BoundProcedure procedure() {
        return procedure;
    }

    public List<Expression> values() {
        return ScalaInterop.list(arguments);
    }
}
