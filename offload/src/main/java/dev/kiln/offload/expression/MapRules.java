package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.CreateMap;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.MapConcat;
import org.apache.spark.sql.catalyst.expressions.MapEntries;
import org.apache.spark.sql.catalyst.expressions.MapFromArrays;
import org.apache.spark.sql.catalyst.expressions.MapFromEntries;
import org.apache.spark.sql.catalyst.expressions.MapKeys;
import org.apache.spark.sql.catalyst.expressions.MapValues;
import org.apache.spark.sql.catalyst.expressions.StringToMap;
import org.apache.spark.sql.types.DataType;

/** Makes maps, and takes them apart. */
final class MapRules {
    private static final Offloaded PARTS =
            new Offloaded("`map_keys`, `map_values`, `map_entries`, `map_contains_key`", "");
    private static final Offloaded MAKING = new Offloaded(
            "`map`, `map_from_arrays`, `map_from_entries`, `map_concat`, `str_to_map`",
            "Keys that are scalar and not floating point");

    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.binary(GetMapValue.class, MapRules::valueOf),
            ExpressionRule.unary(MapKeys.class, NestedValues::keys, PARTS),
            ExpressionRule.unary(MapValues.class, NestedValues::values, PARTS),
            ExpressionRule.unary(MapEntries.class, NestedValues::entries, PARTS),
            rule(CreateMap.class, MapRules::create, MAKING),
            ExpressionRule.binary(MapFromArrays.class, MapRules::of, MAKING),
            ExpressionRule.unary(MapFromEntries.class, MapRules::ofEntries, MAKING),
            rule(MapConcat.class, MapRules::concat, MAKING),
            rule(StringToMap.class, MapRules::parse, MAKING));

    private MapRules() {}

    static Value valueOf(Value map, Value key) {
        requireKey(key.type());
        Expr position = ArraySetRules.position(NestedValues.keys(map), key);
        return NestedValues.at(
                NestedValues.values(map), key.nullable() ? position.infix("*", call("not", key.isNull())) : position);
    }

    /** Spark raises an error for a key that is NULL, and unless a setting says otherwise, for one that is repeated. */
    static Value of(Value keys, Value values) {
        requireKey(NestedValues.arrayType(keys).elementType());
        Expr all = NestedValues.content(keys);
        Expr count = call("length", all);
        Expr isBad = Expr.or(List.of(
                ArrayRules.hasNull(keys),
                call("arrayUniq", all).infix("!=", count),
                call("length", NestedValues.content(values)).infix("!=", count)));
        Value fitted = Value.of(call("arrayResize", NestedValues.content(values), count), values.type(), false);
        Value map = NestedValues.nullWith(NestedValues.mapOf(keys, fitted), keys, values);
        return Doubts.raising(
                map,
                Expr.and(List.of(isBad, call("not", keys.isNull()), call("not", values.isNull()))),
                "a map has a key that is NULL, repeated or without a value");
    }

    private static void requireKey(DataType type) {
        Declined.unless(
                StoredTypes.isScalar(type) && Ordering.hashesAlike(type),
                "a map's keys are of type " + type.simpleString());
    }

    private static Value create(CreateMap map, Translator translator) {
        Declined.unless(map.children().nonEmpty(), "it has an empty map");
        return of(
                ArrayRules.of(ScalaInterop.list(map.keys()).stream()
                        .map(translator::translate)
                        .toList()),
                ArrayRules.of(ScalaInterop.list(map.values()).stream()
                        .map(translator::translate)
                        .toList()));
    }

    private static Value ofEntries(Value entries) {
        Value whole = NestedValues.nullWhere(entries, ArrayRules.hasNull(entries));
        return whole.sharing(same -> of(NestedValues.fields(same, 0), NestedValues.fields(same, 1)));
    }

    private static Value concat(MapConcat concat, Translator translator) {
        List<Value> maps = translator.arguments(concat);
        Declined.unless(!maps.isEmpty(), "it has an empty map");
        return of(
                ArrayRules.concat(maps.stream().map(NestedValues::keys).toList()),
                ArrayRules.concat(maps.stream().map(NestedValues::values).toList()));
    }

    private static Value parse(StringToMap parse, Translator translator) {
        Value pairs = NestedValues.map(
                TextRules.split(translator.translate(parse.text()), parse.pairDelim(), 0),
                pair -> TextRules.split(pair, parse.keyValueDelim(), 2));
        return pairs.sharing(same -> of(
                NestedValues.map(same, pair -> NestedValues.at(pair, number(1))),
                NestedValues.map(same, pair -> NestedValues.at(pair, number(2)))));
    }
}
