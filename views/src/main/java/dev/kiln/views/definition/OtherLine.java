package dev.kiln.views.definition;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ChangedDefault;
import dev.kiln.compat.SparkLine;
import dev.kiln.compat.Trees;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Optional;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.TimestampType;

/** Gives a view's query the meaning that it had on the Spark that made it, where no setting of this Spark's does. */
final class OtherLine {
    /** Among a view's settings if Spark 4 made it. */
    static final String MADE_ON_4 = "spark.sql.legacy.kiln.madeOnSpark4";

    private OtherLine() {}

    /** Spark 3.5 would drop the quote that Spark 4 finds in {@code 'a''b'}. The view's settings are in force. */
    static String spelling(String query) {
        ChangedDefault setting = ChangedDefault.DOUBLED_QUOTES;
        if (setting.isSupported() || Boolean.parseBoolean(setting.valueIn(SQLConf.get()))) {
            return query;
        }
        SqlBaseLexer lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(query)));
        lexer.removeErrorListeners();
        int[] text = query.codePoints().toArray();
        List<? extends Token> tokens = lexer.getAllTokens();
        for (int index = 1; index < tokens.size(); index++) {
            String first = tokens.get(index - 1).getText();
            char quote = first.charAt(0);
            if ((quote == '\'' || quote == '"') && tokens.get(index).getText().charAt(0) == quote) {
                text[tokens.get(index - 1).getStopIndex()] = '\\';
            }
        }
        return new String(text, 0, text.length);
    }

    /** Outside ANSI mode, the seconds of a timestamp that do not fit an integer wrap around in Spark 3.5, and are NULL in Spark 4. */
    static LogicalPlan withItsCasts(LogicalPlan analysed) {
        boolean madeOn4 = Boolean.parseBoolean(SQLConf.get().getConfString(MADE_ON_4, "false"));
        return madeOn4 == SparkLine.isAtLeast4()
                ? analysed
                : Trees.mapUp(analysed, node -> node.mapExpressions(value -> withItsCasts(value, madeOn4)));
    }

    private static Expression withItsCasts(Expression value, boolean madeOn4) {
        return Catalyst.replace(value, part -> {
            if (!(part instanceof Cast cast
                    && cast.child().dataType() instanceof TimestampType
                    && StoredTypes.isIntegral(cast.dataType())
                    && cast.evalMode().equals(EvalMode.LEGACY()))) {
                return Optional.empty();
            }
            Expression seconds = new Cast(
                    withItsCasts(cast.child(), madeOn4), DataTypes.LongType, cast.timeZoneId(), EvalMode.LEGACY());
            return Optional.of(new Cast(
                    seconds, cast.dataType(), cast.timeZoneId(), madeOn4 ? EvalMode.TRY() : EvalMode.LEGACY()));
        });
    }
}
