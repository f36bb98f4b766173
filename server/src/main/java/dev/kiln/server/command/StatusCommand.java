package dev.kiln.server.command;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.failure.Failure;
import dev.kiln.loader.queue.MirrorStatus;
import dev.kiln.loader.queue.Status;
import dev.kiln.server.output.Console;
import dev.kiln.server.output.Format;
import dev.kiln.server.session.SessionSettings;
import dev.kiln.server.sql.StatementRunner;
import dev.kiln.table.setting.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "status",
        sortOptions = false,
        description =
                "List stopped tables, stale views, lagging mirrors, failed jobs and a dead scheduler. Exits with 1 if there are any.")
final class StatusCommand implements Callable<Integer> {
    private static final String COLUMNS = "problem string, subject string, since timestamp, detail string";

    private final Console console;

    @Option(
            names = "--max-lag",
            paramLabel = "DURATION",
            description =
                    "How long a view or a mirror may lag, such as '10 minutes'. Default: twice its interval, else not at all.")
    @Nullable
    String maxLag;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "Of the result: table (the default), csv, csv-raw or jsonl.")
    Format format = Format.TABLE;

    @Mixin
    CommonOptions common = new CommonOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    StatusCommand(Console console) {
        this.console = console;
    }

    @Override
    public Integer call() {
        SparkSession spark = common.startSession(console);
        Optional<Duration> lag = Optional.ofNullable(maxLag)
                .map(text -> Durations.parse(text)
                        .orElseThrow(() -> new ParameterException(
                                spec.commandLine(),
                                "--max-lag cannot be '" + text + "'. Give a duration, such as '10 minutes'.")));
        InternalCatalog catalog =
                (InternalCatalog) spark.sessionState().catalogManager().catalog(SessionSettings.CATALOG);
        List<Row> problems = Stream.concat(
                        Status.of(catalog.warehouse(), lag).stream(),
                        MirrorStatus.of(spark, catalog.warehouse(), lag).stream())
                .map(problem -> RowFactory.create(problem.kind(), problem.subject(), problem.since(), problem.detail()))
                .toList();
        return new StatementRunner(spark, format, console, common.debug)
                .run(progress -> spark.createDataFrame(problems, StructType.fromDDL(COLUMNS)))
                .failure()
                .map(Failure::exitCode)
                .orElse(problems.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE);
    }
}
