package dev.kiln.table.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Claim;
import dev.kiln.metadata.store.TableHead;
import dev.kiln.table.log.LogFiles;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies the commits that have won their claims from the metastore to a table's log. */
final class LogPublisher {
    private static final Logger LOG = LoggerFactory.getLogger(LogPublisher.class);

    private final StoredTable table;
    private final LogFiles log;
    private final RollbackGuard guard;

    LogPublisher(StoredTable table, LogFiles log, RollbackGuard guard) {
        this.table = table;
        this.log = log;
        this.guard = guard;
    }

    /**
     * Fails only if the log turns out to have another commit in the claim's place. The claim is published from the
     * writer's own bytes, since a metastore that has just failed over may no longer have it.
     *
     * @param followsLog whether the log is known to have the version before
     * @return whether this call brought the log up to the claim
     */
    boolean publishWon(Claim claim, boolean followsLog) {
        List<Claim> claims;
        try {
            claims = followsLog ? List.of(claim) : table.metastore().commits().unpublished(table.id());
        } catch (KilnException e) {
            LOG.warn(
                    "Version {} of {} is committed, and will reach its log later: {}",
                    claim.version(),
                    table.root(),
                    e.getMessage());
            return false;
        }
        try {
            boolean published = publish(claims);
            if (!claims.contains(claim)) {
                requireInLog(claim);
            }
            return published && claims.contains(claim);
        } catch (KilnException e) {
            throw ErrorCode.COMMIT_UNKNOWN.error(
                    "It is not known whether the write will stand. " + e.getMessage()
                            + " Before repeating it, look for commit " + claim.commitId() + " in the table's $history.",
                    e);
        }
    }

    /** Returns the commits that are still not in the log, so that a reader does not depend on publishing them. */
    Map<Long, byte[]> publishUpTo(TableHead head) {
        if (head.publishedVersion() >= head.version()) {
            return Map.of();
        }
        List<Claim> claims = table.metastore().commits().unpublished(table.id());
        return publish(claims) ? Map.of() : Claim.bytesByVersion(claims);
    }

    /** For a claim that is not waiting in the metastore: another process has published it, or the metastore has lost it. */
    private void requireInLog(Claim claim) {
        boolean isInLog =
                log.hasCommit(claim.version() - 1) ? publish(List.of(claim)) : log.lastCommit() >= claim.version();
        if (!isInLog) {
            throw ErrorCode.METASTORE_FAILED.error(
                    "The metastore no longer has it, and the log of " + table.name() + " cannot take it yet.");
        }
    }

    /** Returns whether the log now has them all. */
    private boolean publish(List<Claim> claims) {
        for (Claim claim : claims) {
            try {
                if (!log.publish(claim.version(), claim.bytes())) {
                    throw guard.foreignCommit(claim.version());
                }
            } catch (IOException e) {
                LOG.warn(
                        "Committed versions of {} could not be written to its log yet: {}", table.root(), e.toString());
                return false;
            }
        }
        if (!claims.isEmpty()) {
            markPublished(claims.get(claims.size() - 1));
        }
        return true;
    }

    private void markPublished(Claim claim) {
        try {
            table.metastore().commits().markPublished(claim);
        } catch (KilnException e) {
            LOG.warn("The metastore has not noted that the log of {} has {}: {}", table.root(), claim, e.getMessage());
        }
    }
}
