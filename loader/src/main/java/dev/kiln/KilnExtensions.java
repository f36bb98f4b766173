package dev.kiln;

import dev.kiln.bridge.KeepOrderOfConditions;
import dev.kiln.bridge.SpellOutConditions;
import dev.kiln.bridge.dml.TakeRowChanges;
import dev.kiln.bridge.gluten.HandOverToGluten;
import dev.kiln.bridge.write.ShowQueriesToWrites;
import dev.kiln.catalog.ExpandPlainViews;
import dev.kiln.catalog.ExplainNullValues;
import dev.kiln.catalog.FillOmittedColumns;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.PinSnapshots;
import dev.kiln.catalog.ResolveTimeTravelOptions;
import dev.kiln.catalog.TakeWriteOptions;
import dev.kiln.catalog.routing.RouteToInternalTables;
import dev.kiln.compat.IcebergRuleGuard;
import dev.kiln.compat.RowChangeGuard;
import dev.kiln.compat.SparkVersions;
import dev.kiln.loader.sql.KilnParser;
import dev.kiln.loader.sql.MaskSecretSettings;
import dev.kiln.loader.sql.ResolveSources;
import dev.kiln.loader.sql.ResolveViewStatements;
import dev.kiln.offload.fallback.StoppableJoins;
import dev.kiln.offload.parquet.KeepFileNames;
import dev.kiln.offload.parquet.VerifyForeignPages;
import dev.kiln.offload.plan.AlignSubqueryScans;
import dev.kiln.offload.plan.OffloadStrategy;
import dev.kiln.offload.plan.PruneByJoinKeys;
import dev.kiln.views.definition.MergeState;
import dev.kiln.views.definition.ReadViews;
import dev.kiln.views.refresh.CatchUpViews;
import dev.kiln.views.rewrite.AnswerFromViews;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import scala.Tuple3;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** What Kiln adds to a Spark session. List it last in {@code spark.sql.extensions}. */
public final class KilnExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
        SparkVersions.requireOwnLine();
        IcebergRuleGuard.install(extensions, InternalCatalog.class);
        RowChangeGuard.install(extensions, InternalCatalog.class);
        extensions.injectParser(KilnParser::new);
        extensions.injectResolutionRule(ResolveSources::new);
        extensions.injectResolutionRule(session -> new ResolveViewStatements());
        extensions.injectResolutionRule(session -> new ResolveTimeTravelOptions());
        extensions.injectResolutionRule(session -> new FillOmittedColumns());
        extensions.injectResolutionRule(session -> new TakeWriteOptions());
        extensions.injectPostHocResolutionRule(ExpandPlainViews::new);
        extensions.injectPostHocResolutionRule(session -> new TakeRowChanges());
        extensions.injectPostHocResolutionRule(session -> new ExplainNullValues());
        extensions.injectPostHocResolutionRule(session -> new MaskSecretSettings());
        extensions.injectPlanNormalizationRule(session -> new CatchUpViews());
        extensions.injectPlanNormalizationRule(session -> new PinSnapshots());
        extensions.injectPlanNormalizationRule(RouteToInternalTables::new);
        extensions.injectPlanNormalizationRule(AnswerFromViews::new);
        extensions.injectPlanNormalizationRule(session -> new ReadViews());
        extensions.injectFunction(new Tuple3<>(
                new FunctionIdentifier(MergeState.NAME),
                new ExpressionInfo(MergeState.class.getName(), MergeState.NAME),
                MergeState::of));
        extensions.injectOptimizerRule(HandOverToGluten::new);
        extensions.injectPreCBORule(session -> new SpellOutConditions());
        extensions.injectPreCBORule(session -> new KeepFileNames());
        extensions.injectPreCBORule(PruneByJoinKeys::new);
        extensions.injectPreCBORule(session -> new KeepOrderOfConditions());
        extensions.injectPreCBORule(session -> new AlignSubqueryScans());
        extensions.injectPlannerStrategy(session -> new OffloadStrategy());
        extensions.injectPlannerStrategy(session -> new ShowQueriesToWrites());
        extensions.injectColumnar(session -> new VerifyForeignPages());
        extensions.injectColumnar(session -> new StoppableJoins());
        return BoxedUnit.UNIT;
    }
}
