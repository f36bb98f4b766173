package dev.kiln.engine.sql;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How the engine says that a row has failed an {@link Expr.Check}. */
public final class FailedCheck {
    private static final String MARK = "Kiln's check: ";

    /** Anchored at the engine's own code, since the rest of its message quotes the query. */
    private static final Pattern MESSAGE = Pattern.compile("Code: 395\\. DB::Exception: " + MARK + "([^;]*);");

    private FailedCheck() {}

    /** The reason of the check, if an error's message is of one. */
    public static Optional<String> reasonIn(String message) {
        Matcher found = MESSAGE.matcher(message.substring(Math.max(0, message.indexOf("Code: "))));
        return found.lookingAt() ? Optional.of(found.group(1)) : Optional.empty();
    }

    /** The tuple has the engine run the check without copying the value. */
    static Expr spell(Expr.Check check) {
        Expr stop = Expr.call(
                "throwIf",
                Expr.call("ifNull", check.doubt(), Literals.FALSE),
                Literals.string(MARK + check.reason() + ";"));
        return check.closed(Expr.call("tupleElement", Expr.call("tuple", check.value(), stop), Literals.number(1)));
    }
}
