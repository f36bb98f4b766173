package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.MergeTreeScan;
import dev.kiln.bridge.scan.ParquetScan;
import dev.kiln.bridge.scan.PartScan;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.LeafPlan;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.parquet.ParquetTableInput;
import dev.kiln.offload.parquet.PlainFilesInput;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import scala.collection.immutable.Seq;

/** Finds the leaves of a plan that the engine can read. */
final class Inputs {

    /** Stands for plain files while the operators above them are translated. Spark never sees it. */
    private static final class Files extends LeafPlan {

        private final Seq<Attribute> output;
        private final EngineInput input;

        Files(List<Attribute> output, EngineInput input) {
            this.output = ScalaInterop.seq(output);
            this.input = input;
        }

        @Override
        public Seq<Attribute> output() {
            return output;
        }

        @Override
        protected List<Object> constructorArguments() {
            return List.of(output, input);
        }
    }

    private Inputs() {}

    /** A scan of one of Kiln's tables, or plain files that have been {@linkplain #listed listed}. */
    static Optional<EngineInput> of(LogicalPlan leaf) {
        if (leaf instanceof Files files) {
            return Optional.of(files.input);
        }
        if (!(leaf instanceof DataSourceV2ScanRelation relation
                && relation.scan() instanceof PartScan parts
                && !parts.hasCustomTypes())) {
            return Optional.empty();
        }
        if (relation.scan() instanceof ParquetScan parquet) {
            return ParquetTableInput.of(parquet);
        }
        return relation.scan() instanceof MergeTreeScan scan ? Optional.of(scan) : Optional.empty();
    }

    /** Whether the plan reads one of Kiln's tables, and beside those only constants and plain Parquet files. */
    static boolean fit(LogicalPlan plan) {
        List<LogicalPlan> leaves = ScalaInterop.list(plan.collectLeaves());
        List<LogicalPlan> others =
                leaves.stream().filter(leaf -> of(leaf).isEmpty()).toList();
        return others.size() < leaves.size()
                && others.stream().allMatch(leaf -> ConstantRows.fit(leaf) || PlainFilesInput.fits(leaf));
    }

    /**
     * Spark chooses the columns and directories of plain files only as it plans them. This gives the same operator with
     * that done, if it is such a leaf or projects or filters one, and the engine can read the files.
     */
    static Optional<LogicalPlan> listed(LogicalPlan operator) {
        Project project = operator instanceof Project found ? found : null;
        LogicalPlan below = project == null ? operator : project.child();
        Filter filter = below instanceof Filter found ? found : null;
        LogicalPlan leaf = filter == null ? below : filter.child();
        if (!PlainFilesInput.fits(leaf)) {
            return Optional.empty();
        }
        AttributeSet used = project == null ? leaf.outputSet() : Trees.both(project.references(), below.references());
        List<Attribute> output =
                Trees.output(leaf).stream().filter(used::contains).toList();
        try {
            LogicalPlan files = new Files(
                    output,
                    PlainFilesInput.of(
                            leaf,
                            output,
                            filter == null ? List.of() : Catalyst.operands(filter.condition(), And.class)));
            LogicalPlan filtered = filter == null ? files : new Filter(filter.condition(), files);
            return Optional.of(project == null ? filtered : new Project(project.projectList(), filtered));
        } catch (Declined declined) {
            return Optional.empty();
        }
    }
}
