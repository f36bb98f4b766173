package dev.kiln.offload.expression;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.unsafe.types.UTF8String;

/** Reads the arguments that a translation needs to know while planning. */
final class Constants {
    private Constants() {}

    static int integer(Expression argument, String role) {
        if (argument instanceof Literal literal && literal.value() instanceof Integer value) {
            return value;
        }
        throw new Declined(role + " is not a constant");
    }

    static boolean flag(Expression argument, String role) {
        if (argument instanceof Literal literal && literal.value() instanceof Boolean value) {
            return value;
        }
        throw new Declined(role + " is not a constant");
    }

    /** Text without the replacement character, which in Java also stands for bytes that are not UTF-8. */
    static String text(Expression argument, String role) {
        if (argument instanceof Literal literal && literal.value() instanceof UTF8String value) {
            String text = value.toString();
            Declined.unless(text.indexOf(Utf8.REPLACEMENT) < 0, role + " is not plain UTF-8");
            return text;
        }
        throw new Declined(role + " is not a constant");
    }
}
