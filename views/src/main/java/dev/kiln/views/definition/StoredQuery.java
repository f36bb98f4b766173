package dev.kiln.views.definition;

import dev.kiln.compat.Relations;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.runtime.SqlFragments;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/** Reads the text of a view's query. The view's settings must be in force. */
final class StoredQuery {
    private StoredQuery() {}

    /** {@code tables} replaces each node that names a table, given that name. */
    static LogicalPlan analyse(
            SparkSession session, String query, BiFunction<List<String>, LogicalPlan, LogicalPlan> tables) {
        LogicalPlan bound = Relations.replace(parse(session, query), tables);
        return OtherLine.withItsCasts(
                session.sessionState().analyzer().executeAndCheck(bound, new QueryPlanningTracker(Option.empty())));
    }

    /** Whatever looks like a variable in the text is text: the session that made the view has put in those that it had. */
    static LogicalPlan parse(SparkSession session, String query) {
        SQLConf conf = SQLConf.get().clone();
        conf.setConfString(SQLConf.VARIABLE_SUBSTITUTE_ENABLED().key(), "false");
        return SQLConf.withExistingConf(conf, () -> {
            try {
                return SqlFragments.parse(
                        OtherLine.spelling(query), session.sessionState().sqlParser()::parseQuery);
            } catch (ParseException e) {
                throw ErrorCode.INVALID_VIEW.error("Its query cannot be read. " + e.getMessage(), e);
            }
        });
    }
}
