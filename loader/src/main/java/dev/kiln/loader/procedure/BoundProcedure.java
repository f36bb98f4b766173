package dev.kiln.loader.procedure;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.Procedures;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.store.Jobs;
import dev.kiln.table.definition.PropertyChecks;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.StructType;

/** A procedure of a catalog, with each of a call's arguments matched to a parameter. */
public final class BoundProcedure implements Procedures.Bound {
    private static final List<Procedure> PROCEDURES = List.of(
            new LoadProcedure(),
            new DropPartitionsProcedure(),
            new OptimizeProcedure(),
            new RebuildProcedure(),
            new VacuumProcedure(),
            new RestoreProcedure(),
            new PurgeProcedure(),
            new CheckProcedure(),
            new RecoverProcedure(),
            new PreloadProcedure(),
            new RefreshProcedure(),
            new MaintainProcedure(),
            new CancelProcedure(),
            new JobControlProcedure("pause", Jobs::pause),
            new JobControlProcedure("resume", Jobs::resume));

    private final InternalCatalog catalog;
    private final Procedure procedure;
    private final List<String> parameters = new ArrayList<>();

    /** Takes the name of each argument, or nothing for a positional one. */
    public BoundProcedure(InternalCatalog catalog, String name, List<Optional<String>> arguments) {
        this.catalog = catalog;
        this.procedure = find(Names.key(name));
        List<String> declared =
                procedure.parameters().stream().map(Parameter::name).toList();
        boolean named = false;
        for (Optional<String> argument : arguments) {
            if (argument.isEmpty() && named) {
                throw refusal("has a positional argument after a named one. Name it, as in table => 't'.");
            }
            if (argument.isEmpty() && parameters.size() == declared.size()) {
                throw refusal("has too many arguments. It takes " + String.join(", ", declared) + ".");
            }
            named = argument.isPresent();
            bind(argument.map(Names::key).orElseGet(() -> declared.get(parameters.size())), declared);
        }
    }

    static List<String> names() {
        return PROCEDURES.stream().map(Procedure::name).toList();
    }

    public InternalCatalog catalog() {
        return catalog;
    }

    public String name() {
        return procedure.name();
    }

    /** The name of the parameter for each argument. */
    public List<String> parameters() {
        return List.copyOf(parameters);
    }

    @Override
    public StructType output() {
        return procedure.outputGiven(parameters);
    }

    @Override
    public List<Row> call(SparkSession spark, List<Expression> values) {
        return with(spark, values).run();
    }

    ProcedureCall with(SparkSession spark, List<Expression> values) {
        return new ProcedureCall(spark, catalog, procedure, new Arguments(procedure.name(), parameters, values));
    }

    @Override
    public String toString() {
        return catalog.name() + ".system." + procedure.name() + parameters;
    }

    private static Procedure find(String name) {
        List<String> known = names();

        if (!known.contains(name)) {
            throw ErrorCode.PROCEDURE_NOT_FOUND.error("There is no procedure system." + name + ". Did you mean "
                    + PropertyChecks.nearest(name, known) + "?");
        }
        return PROCEDURES.get(known.indexOf(name));
    }

    private void bind(String name, List<String> declared) {

        if (!declared.contains(name)) {
            throw refusal("has no argument " + name + ". Did you mean " + PropertyChecks.nearest(name, declared) + "?");
        }
        if (parameters.contains(name)) {
            throw refusal("is given " + name + " twice. Give it once.");
        }
        parameters.add(name);
    }

    private KilnException refusal(String fault) {
        return ErrorCode.INVALID_ARGUMENT.error("system." + procedure.name() + " " + fault);
    }
}
