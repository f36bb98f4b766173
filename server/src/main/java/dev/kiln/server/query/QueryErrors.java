package dev.kiln.server.query;

import dev.kiln.compat.failure.Failure;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.server.access.Refusal;
import java.time.DateTimeException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;

/** Words the failure of a statement for its user. */
public final class QueryErrors {
    private QueryErrors() {}

    /** Gives a {@link Refusal} or a {@link KilnException}. */
    public static RuntimeException explain(Throwable thrown, String sql) {
        if (thrown instanceof Refusal refusal) {
            return refusal;
        }
        if (thrown instanceof StackOverflowError) {
            return ErrorCode.INVALID_SQL.error("The query is nested too deeply. Write it more simply.");
        }
        ErrorCode code = KilnException.causing(thrown)
                .map(KilnException::code)
                .orElse(
                        ExceptionUtils.getThrowableList(thrown).stream().anyMatch(QueryErrors::blamesQuery)
                                ? ErrorCode.INVALID_SQL
                                : ErrorCode.OPERATION_FAILED);
        return code.error(Failure.of(thrown, sql).message(), thrown);
    }

    /** The classes 21 and 22 of SQLSTATE are for too many rows and for bad values. */
    private static boolean blamesQuery(Throwable cause) {
        return cause instanceof AnalysisException
                || cause instanceof IllegalArgumentException
                || cause instanceof ArithmeticException
                || cause instanceof DateTimeException
                || (cause instanceof SparkThrowable spark
                        && String.valueOf(spark.getSqlState()).matches("2[12].*"));
    }
}
