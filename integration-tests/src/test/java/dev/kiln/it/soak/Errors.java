package dev.kiln.it.soak;

import dev.kiln.error.ErrorKind;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Holds each failed statement to the rule that its error is Kiln's own, and that something at the time explains it. */
final class Errors {
    /** A vacuum removes files, and changes none. */
    private static final Pattern SHORT_OR_ALTERED = Pattern.compile("CANNOT_READ_ALL_DATA|CHECKSUM_DOESNT_MATCH");

    private static final Set<Cause> FAIL_ANYTHING =
            Set.of(Cause.METASTORE_DOWN, Cause.WRITES_FAIL, Cause.READS_FAIL, Cause.SILENCE);

    private final List<Spell> spells = new CopyOnWriteArrayList<>();
    private final List<Failed> failures = new CopyOnWriteArrayList<>();

    enum Cause {
        METASTORE_DOWN,
        /** From a rollback of the metastore to the end of its recovery. */
        METASTORE_BEHIND,
        WRITES_FAIL,
        READS_FAIL,
        /** S3 refuses a request that is signed with a wrong time, until its client has learnt the right one. */
        WRONG_CLOCK,
        /** A process was stopped, or the writers were taken for dead. */
        SILENCE,
        /** A vacuum that keeps only the newest version. */
        VACUUM,
        /** A lane gives up a table's rebuild, which another may be running. */
        ABORT
    }

    private record Spell(Cause cause, String statementStart, long from, AtomicLong to) {}

    private record Failed(String sql, Reply reply, long began, long ended) {}

    /** Returns what ends the spell. */
    Runnable begin(Cause cause) {
        return begin(cause, "");
    }

    /** The same, for a spell that touches only the statements that start so. */
    Runnable begin(Cause cause, String statementStart) {
        Spell spell = new Spell(cause, statementStart, System.nanoTime(), new AtomicLong(Long.MAX_VALUE));
        spells.add(spell);
        return () -> spell.to().set(System.nanoTime());
    }

    void note(String sql, Reply reply, long began) {
        failures.add(new Failed(sql, reply, began, System.nanoTime()));
    }

    List<String> violations() {
        return failures.stream()
                .filter(failed -> !isExplained(failed))
                .map(failed -> "Nothing explains the failure of " + failed.sql() + " during " + causes(failed) + ": "
                        + failed.reply().kind() + " " + failed.reply().trace())
                .toList();
    }

    private boolean isExplained(Failed failed) {
        Set<Cause> causes = causes(failed);
        Reply reply = failed.reply();
        ErrorKind kind = reply.kind();
        if (kind == null) {
            return causes.contains(Cause.WRITES_FAIL) && isAboutSparksOwnFiles(reply);
        }
        if (causes.contains(Cause.METASTORE_BEHIND) && reply.message().contains("CALL system.recover()")) {
            return true;
        }
        if (causes.contains(Cause.METASTORE_BEHIND) && reply.isOfCommitThatWasForgotten()) {
            return true;
        }
        if (failed.sql().startsWith("CALL system.rebuild(table => 'keys'")
                && reply.message().contains("Run REFRESH MATERIALIZED VIEW first")) {
            // Its source has been widened, and it has yet to follow.
            return true;
        }
        if (reply.isOfRebuildThatLostAPart()) {
            // A rollback can bring back a paused rebuild, which waits until somebody resumes it.
            return spells.stream()
                    .anyMatch(spell -> spell.cause() == Cause.METASTORE_BEHIND && spell.from() <= failed.ended());
        }
        return switch (kind) {
            case CONFLICT -> true;
            case FAILED, COMMIT_UNKNOWN ->
                causes.stream().anyMatch(FAIL_ANYTHING::contains)
                        || (causes.contains(Cause.WRONG_CLOCK)
                                && reply.message().contains("Status Code: 403"));
            case DAMAGED ->
                causes.contains(Cause.VACUUM)
                        && reply.message().contains("vacuum")
                        && !SHORT_OR_ALTERED.matcher(reply.message()).find();
            case NOT_FOUND ->
                (causes.contains(Cause.VACUUM) || failed.sql().contains("VERSION AS OF"))
                        && reply.message().contains("vacuum");
            // The metastore has forgotten its job, or the recovery or an abort has cancelled it.
            case CANCELLED ->
                (causes.contains(Cause.METASTORE_BEHIND) || causes.contains(Cause.ABORT))
                        && reply.message().contains("stopped");
            default -> false;
        };
    }

    private static boolean isAboutSparksOwnFiles(Reply reply) {
        return reply.trace().contains("File too large") && reply.trace().contains("org.apache.spark.shuffle.");
    }

    private Set<Cause> causes(Failed failed) {
        return spells.stream()
                .filter(spell -> spell.from() <= failed.ended()
                        && failed.began() <= spell.to().get())
                .filter(spell -> failed.sql().startsWith(spell.statementStart()))
                .map(Spell::cause)
                .collect(Collectors.toSet());
    }
}
