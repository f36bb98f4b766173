package dev.kiln.sources.jdbc;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.kiln.compat.ScalaInterop;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;

/** A condition or a statement in a database's SQL. Values travel as parameters. */
@DefaultSerializer(JavaSerializer.class)
public record Clause(String sql, List<Serializable> parameters) implements Serializable {
    static final Clause TRUE = of("1 = 1");

    public static Clause of(String sql, Serializable... parameters) {
        return new Clause(sql, List.of(parameters));
    }

    /** A condition that at least the rows pass which pass Spark's. Spark checks them again, as collations differ. */
    static Clause covering(Expression condition, Map<String, JdbcColumn> columns) {
        if (condition instanceof And both) {
            return covering(both.left(), columns).and(covering(both.right(), columns));
        }
        if (condition instanceof Or either) {
            return covering(either.left(), columns).or(covering(either.right(), columns));
        }
        JdbcColumn column =
                !condition.children().isEmpty() && condition.children().head() instanceof Attribute named
                        ? columns.get(named.name())
                        : null;
        if (column == null) {
            return TRUE;
        }
        if (condition instanceof IsNull) {
            return column.noTime().map(column.isNull()::or).orElseGet(column::isNull);
        }
        if (condition instanceof IsNotNull) {
            return of(column.quoted() + " IS NOT NULL");
        }
        if (condition instanceof In in) {
            return ScalaInterop.list(in.list()).stream()
                    .map(item -> covering(new EqualTo(in.value(), item), columns))
                    .reduce(Clause::or)
                    .orElse(TRUE);
        }
        if (condition instanceof BinaryComparison comparison
                && !(condition instanceof EqualNullSafe)
                && comparison.right() instanceof Literal literal
                && literal.value() != null
                && (column.isOrdered() || (column.isCharacters() && condition instanceof EqualTo))) {
            return column.covering(comparison.symbol(), literal.value());
        }
        return TRUE;
    }

    Clause and(Clause other) {
        return equals(TRUE) ? other : other.equals(TRUE) ? this : join(" AND ", other);
    }

    Clause or(Clause other) {
        return equals(TRUE) || other.equals(TRUE) ? TRUE : join(" OR ", other);
    }

    /** The statement {@code select}, with this as its {@code WHERE}. */
    Clause restricting(String select) {
        return new Clause(select + " WHERE " + sql, parameters);
    }

    PreparedStatement prepare(Connection connection) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int index = 0; index < parameters.size(); index++) {
            statement.setObject(index + 1, parameters.get(index));
        }
        return statement;
    }

    private Clause join(String operator, Clause other) {
        return new Clause(
                "(" + sql + operator + other.sql + ")",
                Stream.concat(parameters.stream(), other.parameters.stream()).toList());
    }
}
