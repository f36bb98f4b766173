package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.string;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.kiln.compat.CaseTables;
import dev.kiln.engine.sql.Expr;

/** Cases as Spark's ICU has them. The engine uses ICU too, but may know a later Unicode. */
final class IcuCases {
    private static final LoadingCache<CaseTables, String> FINAL_SIGMA =
            Caffeine.newBuilder().maximumSize(1).build(IcuCases::finalSigma);

    private IcuCases() {}

    static Expr upper(CaseTables icu, Expr text) {
        return Letters.converted(text, "upperUTF8", Letters.smallUnknownTo(icu.upper()));
    }

    static Expr lower(CaseTables icu, Expr text) {
        Expr ended = call("replaceRegexpAll", text, string(FINAL_SIGMA.get(icu)), string("\\1ς\\2"));
        Expr decided = call("if", Letters.has(text, "Σ"), call("replaceAll", ended, string("Σ"), string("σ")), text);
        return Lambdas.let(
                decided, plain -> Letters.converted(plain, "lowerUTF8", Letters.capitalsUnknownTo(icu.lower())));
    }
    /** A sigma after a cased letter and before none, whatever ignorable characters stand between. */
    private static String finalSigma(CaseTables icu) {
        String cased = Letters.matching(icu.cased().and(icu.ignorable().negate()));
        String ignorable = Letters.matching(icu.ignorable());
        return "([%1$s][%2$s]*)Σ([%2$s]*(?:[^%1$s%2$s]|\\z))".formatted(cased, ignorable);
    }
}
