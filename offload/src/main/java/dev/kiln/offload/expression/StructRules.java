package dev.kiln.offload.expression;

import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.ScalaInterop;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.GetArrayStructFields;
import org.apache.spark.sql.catalyst.expressions.GetStructField;

/** Makes structs, and takes them apart. */
final class StructRules {
    private static final Offloaded STRUCTS =
            new Offloaded("`struct`, `named_struct`, and the fields of a struct or of an array of structs", "");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(
                    CreateNamedStruct.class,
                    (struct, translator) -> NestedValues.struct(
                            List.of(struct.dataType().fieldNames()),
                            ScalaInterop.list(struct.valExprs()).stream()
                                    .map(translator::translate)
                                    .toList()),
                    STRUCTS),
            rule(
                    GetStructField.class,
                    (field, translator) -> NestedValues.field(translator.translate(field.child()), field.ordinal()),
                    STRUCTS),
            rule(
                    GetArrayStructFields.class,
                    (field, translator) -> NestedValues.fields(translator.translate(field.child()), field.ordinal()),
                    STRUCTS));

    private StructRules() {}
}
