package dev.kiln.views.definition;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.metadata.Names;
import dev.kiln.offload.expression.Declined;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.types.StructType;
import scala.collection.Seq;

/**
 * The aggregate at the top of a view's query, as what is stored for it: keys, then members, then states (see
 * {@link Merging}). A group may have any number of stored rows. All expressions are over {@code rows}.
 *
 * @param outputs the visible columns, made of keys and aggregate calls, as is {@code having}
 */
public record Grouping(
        LogicalPlan rows,
        List<Expression> keys,
        List<Expression> members,
        List<AggregateFunction> states,
        List<Expression> outputs,
        Expression having) {
    /**
     * Empty unless the plan is an aggregate under only projections and filters.
     *
     * @throws Declined if it is, but has a call that cannot be merged
     */
    public static Optional<Grouping> of(LogicalPlan plan) {
        List<Expression> outputs = List.copyOf(Trees.output(plan));
        List<Expression> having = new ArrayList<>();
        LogicalPlan node = plan;
        while (node instanceof Project || node instanceof Filter || node instanceof SubqueryAlias) {
            if (node instanceof Project project) {
                outputs = inline(outputs, project.projectList());
                having = inline(having, project.projectList());
            } else if (node instanceof Filter filter) {
                having.add(0, filter.condition());
            }
            node = node.children().head();
        }
        return node instanceof Aggregate aggregate
                ? Optional.of(withStates(
                        aggregate,
                        inline(outputs, aggregate.aggregateExpressions()),
                        Trees.and(inline(having, aggregate.aggregateExpressions()))))
                : Optional.empty();
    }

    /** The keys and the members, by which stored rows are told apart. */
    public List<Expression> storedKeys() {
        return Stream.concat(keys.stream(), members.stream()).toList();
    }

    /** A key that is a visible column has its name, so that the view can be partitioned and sorted by it. */
    StructType storedSchema(StructType visible) {
        Set<String> taken =
                Arrays.stream(visible.fieldNames()).map(Names::key).collect(Collectors.toCollection(HashSet::new));
        List<Expression> stored =
                Stream.concat(storedKeys().stream(), states.stream()).toList();
        StructType schema = new StructType();
        for (int index = 0; index < stored.size(); index++) {
            Expression column = stored.get(index);
            int shown = index < keys.size() ? Trees.indexOf(outputs, column) : -1;
            String name = "_"
                    + (index < keys.size()
                            ? "key"
                            : column instanceof AggregateFunction ? column.prettyName() : "member")
                    + "_" + (index + 1);
            while (!taken.add(name)) {
                name = "_" + name;
            }
            schema = schema.add(shown < 0 ? name : visible.fieldNames()[shown], column.dataType());
        }
        return schema.asNullable();
    }

    /** Computes stored rows from a plan that has the output of {@link #rows}. */
    public LogicalPlan build(LogicalPlan someRows) {
        List<Expression> storedKeys = storedKeys();
        List<Expression> values = storedKeys.stream().map(StandIns::valueBehind).toList();
        Stream<Expression> calls = states.stream().map(AggregateFunction::toAggregateExpression);
        LogicalPlan groups = Trees.aggregate(
                values, named(Stream.concat(values.stream(), calls).toList()), someRows);
        if (values.equals(storedKeys)) {
            return groups;
        }
        // The engine lacks Spark's hash, so it groups by the values, and Spark groups those by their stand-ins.
        List<Attribute> found = Trees.output(groups);
        List<Expression> columns = new ArrayList<>(found);
        for (int index = 0; index < values.size(); index++) {
            Expression value = values.get(index);
            Optional<Attribute> column = Optional.of(found.get(index));
            columns.set(
                    index, Catalyst.replace(storedKeys.get(index), part -> column.filter(same -> part.equals(value))));
        }
        return compact(Trees.project(named(columns), groups));
    }

    /** Merges stored rows into as few as will do. */
    public LogicalPlan compact(LogicalPlan stored) {
        List<Attribute> storedKeys =
                Trees.output(stored).subList(0, storedKeys().size());
        Stream<Expression> merged = states.stream().map(mergingOver(stored)::partials);
        return Trees.aggregate(
                storedKeys, named(Stream.concat(storedKeys.stream(), merged).toList()), stored);
    }

    /** One row for each group that passes {@code having}: the outputs, and then further aggregates over the stored rows. */
    LogicalPlan finish(LogicalPlan stored, List<? extends Expression> further, Map<String, String> settings) {
        List<Expression> columns = new ArrayList<>();
        outputs.forEach(output -> columns.add(UnderSettings.of(settings, over(stored, output))));
        columns.addAll(further);
        columns.add(UnderSettings.of(settings, over(stored, having)));
        // The outputs are computed after HAVING, which may be what keeps them from failing.
        List<Expression> inner = new ArrayList<>(Trees.output(stored).subList(0, keys.size()));
        columns.stream()
                .flatMap(Catalyst::nodes)
                .filter(part -> part instanceof AggregateExpression && Trees.indexOf(inner, part) < 0)
                .forEachOrdered(inner::add);
        LogicalPlan groups = Trees.aggregate(inner.subList(0, keys.size()), named(inner), stored);
        List<Attribute> results = Trees.output(groups);
        columns.replaceAll(column -> Catalyst.replace(
                column,
                part -> Optional.of(Trees.indexOf(inner, part))
                        .filter(index -> index >= 0)
                        .map(results::get)));
        return Trees.project(
                named(columns.subList(0, columns.size() - 1)), Trees.filter(columns.get(columns.size() - 1), groups));
    }

    /** Computes calls from a plan of stored rows. Asking for what is not stored throws {@link Declined}. */
    public Merging mergingOver(LogicalPlan stored) {
        List<Attribute> columns = Trees.output(stored);
        return new Merging(
                member -> columns.get(position(storedKeys(), member)),
                state -> columns.get(storedKeys().size() + position(states, state)));
    }

    /** The positions of the stored columns that an output's calls are computed from, each once, in the order of use. */
    public List<Integer> storedBehind(int output) {
        List<Integer> positions = new ArrayList<>();
        BiFunction<Integer, Expression, Attribute> note = (position, column) -> {
            positions.add(position);
            return Trees.attribute("stored", column.dataType());
        };
        new Merging(
                        member -> note.apply(position(storedKeys(), member), member),
                        state -> note.apply(storedKeys().size() + position(states, state), state))
                .callsIn(outputs.get(output));
        return positions.stream().distinct().toList();
    }

    /** The key, member or state at a position of the stored rows. */
    Expression storedAt(int position) {
        int firstState = keys.size() + members.size();
        return position < firstState ? storedKeys().get(position) : states.get(position - firstState);
    }

    int positionOfMember(Expression member) {
        return position(storedKeys(), member);
    }

    int positionOfState(AggregateFunction state) {
        return storedKeys().size() + position(states, state);
    }

    private Expression over(LogicalPlan stored, Expression expression) {
        Merging merging = mergingOver(stored);
        return Catalyst.replace(expression, part -> {
            int key = part.foldable() ? -1 : Trees.indexOf(keys, part);
            return part instanceof AggregateExpression call
                    ? Optional.of(merging.call(call))
                    : key < 0 ? Optional.empty() : Optional.of(stored.output().apply(key));
        });
    }

    private static Grouping withStates(Aggregate aggregate, List<Expression> outputs, Expression having) {
        List<Expression> keys = new ArrayList<>();
        ScalaInterop.list(aggregate.groupingExpressions()).forEach(key -> note(keys, Trees.unaliased(key)));
        List<Expression> storedKeys = new ArrayList<>(keys);
        List<AggregateFunction> states = new ArrayList<>();
        Merging noting = new Merging(member -> note(storedKeys, member), state -> note(states, state));
        Stream.concat(outputs.stream(), Stream.of(having)).forEach(noting::callsIn);
        // Merging a state can ask for more.
        for (int index = 0; index < states.size(); index++) {
            noting.partials(states.get(index));
        }
        Declined.unless(!storedKeys.isEmpty() || !states.isEmpty(), "its aggregate has neither keys nor calls");
        return new Grouping(
                aggregate.child(),
                List.copyOf(keys),
                List.copyOf(storedKeys.subList(keys.size(), storedKeys.size())),
                List.copyOf(states),
                outputs,
                having);
    }

    private static <T extends Expression> Attribute note(List<T> seen, T expression) {
        if (Trees.indexOf(seen, expression) < 0) {
            seen.add(expression);
        }
        return Trees.attribute("stored", expression.dataType());
    }

    private static int position(List<? extends Expression> stored, Expression wanted) {
        int position = Trees.indexOf(stored, wanted);
        if (position < 0) {
            throw new Declined("it does not store " + wanted.prettyName() + " of these values");
        }
        return position;
    }

    private static List<Expression> inline(List<Expression> expressions, Seq<NamedExpression> definitions) {
        Map<ExprId, Expression> defined = new HashMap<>();
        ScalaInterop.list(definitions)
                .forEach(column -> defined.put(column.exprId(), Trees.unaliased((Expression) column)));
        return expressions.stream()
                .map(expression -> Catalyst.substitute(expression, defined))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private static List<Alias> named(List<? extends Expression> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(index -> Catalyst.alias(columns.get(index), "c" + index))
                .toList();
    }
}
