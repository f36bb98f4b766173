package dev.kiln.offload.parquet;

import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockLength;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockStart;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/** Leaves plain files to Spark's reader in a query that asks which file a row is from, which only that reader tells. */
public final class KeepFileNames extends Rule<LogicalPlan> {

    /** The engine reads no files that have an option which it does not know. */
    private static final String OPTION = "kiln.keepFileNames";

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        if (!plan.exists(PlainFilesInput::fits) || !plan.exists(KeepFileNames::asksForFile)) {
            return plan;
        }
        return Trees.mapUp(plan, node -> PlainFilesInput.fits(node) ? marked((LogicalRelation) node) : node);
    }

    private static boolean asksForFile(LogicalPlan operator) {
        return operator.expressions()
                .exists(expression -> expression.exists(part -> part instanceof InputFileName
                        || part instanceof InputFileBlockStart
                        || part instanceof InputFileBlockLength));
    }

    private static LogicalPlan marked(LogicalRelation scan) {
        HadoopFsRelation files = (HadoopFsRelation) scan.relation();
        Map<String, String> options = new HashMap<>(ScalaInterop.asJava(files.options()));
        options.put(OPTION, "true");
        return PlanNodes.withSource(
                scan,
                new HadoopFsRelation(
                        files.location(),
                        files.partitionSchema(),
                        files.dataSchema(),
                        files.bucketSpec(),
                        files.fileFormat(),
                        ScalaInterop.map(options),
                        files.sparkSession()),
                ScalaInterop.seq(scan.output()));
    }
}
